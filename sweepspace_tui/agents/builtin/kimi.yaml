title: Kimi
summary: By Moonshot AI. Needs a Kimi plan or an API key
command: kimi
folders: [~/.kimi-code/bin]
install:
  npm: "@moonshot-ai/kimi-code"
  node: "22.19"

reads:
  rules: [AGENTS.md, .kimi-code/AGENTS.md]
  skills:
    - .kimi-code/skills
    - .agents/skills
    - ${KIMI_CODE_HOME:-~/.kimi-code}/skills
    - ~/.agents/skills
  once: true

windows_shell: cmd
entries:
  - file: ${KIMI_CODE_HOME:-~/.kimi-code}/mcp.json
    json_key: [mcpServers, sweep]
    content:
      command: <python>
      args: [-I, -S, <relay>, mcp, kimi]
  - file: ${KIMI_CODE_HOME:-~/.kimi-code}/config.toml
    content: |
      [[hooks]]
      event = "SessionStart"
      command = <hook|quoted>
      [[hooks]]
      event = "UserPromptSubmit"
      command = <hook|quoted>
      [[hooks]]
      event = "PreToolUse"
      matcher = <writing_tools|quoted>
      command = <hook|quoted>
      [[hooks]]
      event = "PostToolUse"
      command = <hook|quoted>
      [[hooks]]
      event = "Stop"
      command = <hook|quoted>

edit_tools: [Edit, Write]
shell_tools: [Bash]
hooks:
  SessionStart: {is: start}
  UserPromptSubmit: {is: prompt, reply: {message: <text>}, instructs: true}
  PreToolUse:
    is: pre-edit
    reply: &deny {hookSpecificOutput: {permissionDecision: deny, permissionDecisionReason: <text>}}
  PostToolUse: {is: post-tool}
  Stop: {is: stop, reply: *deny}

resume: [--session, <conversation>]
resume_latest: [--continue]

states:
  - {is: waiting, screen: '^ *↑/?↓ (navigate|select)\b'}
  - {is: working, screen: "^ *[🌑-🌘⠀-⣿] "}
  - {is: idle, screen: '^ *│ >'}
  - {is: starting}

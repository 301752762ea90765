title: Gemini CLI
summary: By Google. Needs an API key or Code Assist
command: gemini
install:
  npm: "@google/gemini-cli"
  node: "20"

# Its runtime drops the Shift from a key record.
windows_shift_enter: ctrl+j

reads:
  rules: [GEMINI.md]
  more_rules:
    files: [.gemini/settings.json, "${GEMINI_CLI_HOME:-~}/.gemini/settings.json"]
    key: [context, fileName]
  imports: true
  skills:
    - .agents/skills
    - .gemini/skills
    - ${GEMINI_CLI_HOME:-~}/.agents/skills
    - ${GEMINI_CLI_HOME:-~}/.gemini/skills
  slash_commands: true

windows_shell: powershell
entries:
  - file: ${GEMINI_CLI_HOME:-~}/.gemini/extensions/sweepspace/gemini-extension.json
    content:
      name: sweepspace
      version: 1.0.0
      description: Sweepspace's tools. It does nothing outside a Sweepspace pane.
      mcpServers:
        sweep:
          command: <python>
          args: [-I, -S, <relay>, mcp, gemini]
          env: {SWEEPSPACE_DOOR: $SWEEPSPACE_DOOR}
  - file: ${GEMINI_CLI_HOME:-~}/.gemini/extensions/sweepspace/hooks/hooks.json
    content:
      hooks:
        SessionStart: &relayed
          - hooks: &relay [{name: sweepspace, type: command, command: <hook>}]
        BeforeAgent: *relayed
        BeforeTool: [{matcher: <writing_tools>, hooks: *relay}]
        AfterTool: *relayed
        AfterAgent: *relayed

edit_tools: [write_file, replace]
shell_tools: [run_shell_command]
hooks:
  SessionStart: {is: start}
  BeforeAgent: {is: prompt, reply: &context {hookSpecificOutput: {additionalContext: <text>}}}
  BeforeTool: {is: pre-edit, reply: &deny {decision: deny, reason: <text>}}
  AfterTool: {is: post-tool, reply: *context}
  AfterAgent: {is: stop, reply: *deny}

usage:
  from: transcript
  id: id
  at: timestamp
  input: [tokens.input, tokens.tool]
  output: [tokens.output, tokens.thoughts]
  cache_read: tokens.cached
  model: model

resume: [--resume, <conversation>]
resume_latest: [--resume, latest]

states:
  - {is: waiting, title: ^✋}
  # Its title says Ready at the trust and sign-in dialogs, and before it takes any keys.
  - {is: waiting, screen: '^ *│ +● +\d+\. (?![\s\S]*is restarting)'}
  - {is: working, title: "^[✦⏲]"}
  - {is: working, screen: '^ *[⠀-⣿] .*\(esc to cancel'}
  # It draws its prompt early, and a resume that ends after a message drops that message.
  - {is: idle, screen: Type your message, printing: false}
  - {is: starting}

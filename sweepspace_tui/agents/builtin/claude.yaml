title: Claude Code
summary: By Anthropic. Needs a Claude plan or an API key
command: claude
folders: [~/.local/bin]
install:
  npm: "@anthropic-ai/claude-code"

# Its runtime drops the Shift from a key record, which would send a half-written prompt.
windows_shift_enter: ctrl+j

reads:
  # Whether it reads AGENTS.md depends on its version and settings, so that one is ours to give.
  rules: [CLAUDE.md, .claude/CLAUDE.md, CLAUDE.local.md, .claude/rules/**/*.md]
  imports: true
  skills: ["${CLAUDE_CONFIG_DIR:-~/.claude}/skills", .claude/skills]
  loose_headers: true
  slash_commands: true
  once: true

wiring:
  own_settings: ${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json
  arguments:
    - --append-system-prompt-file
    - <files>/context.md
    - --mcp-config
    - <files>/mcp.json
    - --settings
    - <files>/settings.json
  files:
    context.md: <context>
    mcp.json:
      mcpServers:
        sweep:
          type: http
          url: <mcp_url>
          headers: {Authorization: Bearer <token>}
    settings.json:
      env: {NO_PROXY: <no_proxy>, no_proxy: <no_proxy>}
      claudeMdExcludes: [<each_rules_file>]
      skillOverrides: {<each_skill>: user-invocable-only}
      # Only where a skill would run something, as it covers the user's own commands too.
      disableSkillShellExecution: <skills_hold_commands>
      permissions:
        allow: [mcp__sweep]
      hooks:
        # The one event that cannot be posted directly.
        SessionStart: [hooks: [{type: command, command: <hook>}]]
        UserPromptSubmit: &posted
          - hooks: &post
              - {type: http, url: <hook_url>, headers: {Authorization: Bearer <token>}, timeout: 20}
        PreToolUse: [{matcher: <writing_tools>, hooks: *post}]
        PostToolUse: *posted
        PostToolUseFailure: [{matcher: <writing_tools>, hooks: *post}]
        Stop: *posted
        SubagentStart: *posted

edit_tools: [Edit, Write, NotebookEdit]
shell_tools: [Bash, PowerShell]
hooks:
  SessionStart: {is: start}
  UserPromptSubmit:
    is: prompt
    reply: {hookSpecificOutput: {hookEventName: UserPromptSubmit, additionalContext: <text>}}
  PreToolUse:
    is: pre-edit
    reply:
      hookSpecificOutput:
        {hookEventName: PreToolUse, permissionDecision: deny, permissionDecisionReason: <text>}
  PostToolUse:
    is: post-tool
    reply: {hookSpecificOutput: {hookEventName: PostToolUse, additionalContext: <text>}}
  PostToolUseFailure: {is: tool-failed}
  Stop: {is: stop, reply: {decision: block, reason: <text>}}
  SubagentStart:
    is: subagent
    reply:
      hookSpecificOutput:
        hookEventName: SubagentStart
        # It cuts a long reply, and names a file that holds the whole.
        additionalContext: "If this is only a preview, first read the file that it names.\n\n<text>"

usage:
  from: transcript
  subagents: [subagents/**/*.jsonl]
  id: message.id
  at: timestamp
  input:
    - message.usage.input_tokens
    - message.usage.cache_read_input_tokens
    - message.usage.cache_creation_input_tokens
  output: message.usage.output_tokens
  cache_read: message.usage.cache_read_input_tokens
  cache_write: message.usage.cache_creation_input_tokens
  cache_write_1h: message.usage.cache_creation.ephemeral_1h_input_tokens
  model: message.model

resume: [--resume, <conversation>]

states:
  # It reports its own states, but not at the dialogs of its first run.
  - {is: waiting, screen: '^ *Enter to confirm\b.*\s*\Z'}
  - is: waiting
    reported: false
    screen: ^ *(Choose the text style|Select login method|Paste code here|❯ 1\. Yes)
  # Its turn is over, though it reports work for as long as a server or a watcher of its own runs.
  - {is: idle, message: '^(\d+ (shell|[\w ]*monitor)s?(, | and )?)+ still running$'}
  # Older releases show them only in the title.
  - {is: working, reported: false, title: "^[◐◑⠀-⣿]"}
  - {is: idle, reported: false, title: ^✳, printing: false}
  - {is: starting, reported: false}

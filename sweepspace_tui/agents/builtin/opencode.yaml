title: OpenCode
summary: Open source. Free models, or most providers
command: opencode
at_least: "2"
essential: true
folders: [~/.opencode/bin]
install:
  npm: "@opencode/cli@2.2.5"

# Its runtime drops the Shift from a key record.
windows_shift_enter: ctrl+j

reads:
  rules: [AGENTS.md]
  skills: [.opencode/skills, .agents/skills, .claude/skills, ~/.agents/skills, ~/.claude/skills]

wiring:
  # Its shared background service would give this pane's token to every other OpenCode.
  arguments: [--standalone]
  files:
    # For the plugin. It takes these skills off OpenCode's list, where another of the name may win.
    given.json: {text: <context>, skills: [<each_skill>]}
  environment:
    OPENCODE_CONFIG_CONTENT:
      plugins: [<data>/opencode-plugin]
      mcp:
        servers:
          sweep:
            type: remote
            url: <mcp_url>
            headers: {Authorization: Bearer <token>}
            oauth: false
            # Otherwise the model has to write JavaScript to reach a tool.
            codemode: false

edit_tools: [edit, write, patch]
shell_tools: [shell]
hooks:
  prompt: {is: prompt, reply: &text {text: <text>}}
  execute.before: {is: pre-edit, reply: *text}
  execute.after: {is: post-tool, reply: *text}
  idle: {is: stop, reply: *text}

usage:
  from: hook
  id: usage.id
  input: [usage.input, usage.cache_read, usage.cache_write]
  output: [usage.output, usage.reasoning]
  cache_read: usage.cache_read
  cache_write: usage.cache_write
  cost: usage.cost

resume: [--session, <conversation>]

states:
  - {is: starting, reported: false}
  # It reports idle before it has a model, and ignores Enter until the prompt's last row names one.
  - {is: starting, screen: '\A(?![\s\S]*┃ +\S.*( · |No provider))'}

title: Codex
summary: By OpenAI. Needs a ChatGPT plan or an API key
command: codex
install:
  npm: "@openai/codex"

reads:
  rules: [AGENTS.override.md, AGENTS.md]
  more_rules:
    files: [.codex/config.toml, "${CODEX_HOME:-~/.codex}/config.toml"]
    key: project_doc_fallback_filenames
  first_only: true
  skills: [.agents/skills, ~/.agents/skills, "${CODEX_HOME:-~/.codex}/skills"]
  once: true

windows_shell: powershell
wiring:
  environment:
    SWEEPSPACE_TOKEN: <token>
  # Codex has the user review a hook that is new or changed, so these hold nothing of one launch.
  arguments:
    - --config=mcp_servers.sweep.url=<mcp_url|quoted>
    - --config=mcp_servers.sweep.bearer_token_env_var="SWEEPSPACE_TOKEN"
    - --config=mcp_servers.sweep.default_tools_approval_mode="approve"
    # Otherwise the model has to think of searching for the tools.
    - --config=mcp_servers.sweep.omit_tools_from=["deferred"]
    # It would cut AGENTS.md at 32 KB, and a hook's reply at 2,500 tokens.
    - --config=project_doc_max_bytes=262144
    - --config=hooks.SessionStart=[{hooks=[{type="command",command=<hook|quoted>}]}]
    - --config=hooks.UserPromptSubmit=[{hooks=[{type="command",additionalContextLimit=0,command=<hook|quoted>}]}]
    - --config=hooks.PreToolUse=[{matcher=<writing_tools|quoted>,hooks=[{type="command",command=<hook|quoted>}]}]
    - --config=hooks.PostToolUse=[{hooks=[{type="command",additionalContextLimit=0,command=<hook|quoted>}]}]
    - --config=hooks.Stop=[{hooks=[{type="command",command=<hook|quoted>}]}]

edit_tools: [apply_patch]
shell_tools: [Bash]
hooks:
  SessionStart: {is: start}
  UserPromptSubmit:
    is: prompt
    reply: {hookSpecificOutput: {hookEventName: UserPromptSubmit, additionalContext: <text>}}
    # It shows the model only the start of an MCP server's instructions.
    instructs: true
  PreToolUse:
    is: pre-edit
    reply:
      hookSpecificOutput:
        {hookEventName: PreToolUse, permissionDecision: deny, permissionDecisionReason: <text>}
  PostToolUse:
    is: post-tool
    reply: {hookSpecificOutput: {hookEventName: PostToolUse, additionalContext: <text>}}
  Stop: {is: stop, reply: {decision: block, reason: <text>}}

usage:
  from: transcript
  id: payload.response_id
  at: timestamp
  input: payload.usage.input_tokens
  output: payload.usage.output_tokens
  cache_read: payload.usage.cached_input_tokens
  cache_write: payload.usage.cache_write_input_tokens
  model: payload.model
  limits:
    - used_percent: payload.rate_limits.primary.used_percent
      minutes: payload.rate_limits.primary.window_minutes
      resets_at: payload.rate_limits.primary.resets_at
    - used_percent: payload.rate_limits.secondary.used_percent
      minutes: payload.rate_limits.secondary.window_minutes
      resets_at: payload.rate_limits.secondary.resets_at

resume: [resume, <conversation>]

states:
  # It reports its own states, but not while it signs in or offers a new model.
  - {is: waiting, screen: '(?i)\bpress enter to (continue|confirm)\b.*\s*\Z'}
  - {is: starting, reported: false}

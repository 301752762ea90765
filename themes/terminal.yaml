description: Your terminal's own colours
colors:
  background: default
  surface: default
  panel: default
  selection: reverse
  selection_unfocused: underline
  added: default
  removed: default
  border: dim
  text: default
  muted: default
  faint: default
  primary: bright_magenta
  secondary: cyan
  accent: yellow
  success: green
  warning: yellow
  error: bright_red
code:
  comment: muted
  keyword: primary
  string: success
  number: accent
  definition: accent
  builtin: secondary
panes:
  black: black
  red: red
  green: green
  yellow: yellow
  blue: blue
  magenta: magenta
  cyan: cyan
  white: white
  bright_black: bright_black
  bright_red: bright_red
  bright_green: bright_green
  bright_yellow: bright_yellow
  bright_blue: bright_blue
  bright_magenta: bright_magenta
  bright_cyan: bright_cyan
  bright_white: bright_white

description: Dark text on white
colors:
  background: "#ffffff"
  surface: "#f5f4fb"
  panel: "#e9e7f5"
  selection: "#ddd5ff"
  selection_unfocused: "#e4e2ee"
  added: "#dcf8e1"
  removed: "#ffe3e5"
  border: "#9795b3"
  text: "#211f33"
  muted: "#514f68"
  faint: "#625f7a"
  primary: "#5f2bd0"
  secondary: "#005a9e"
  accent: "#8f2f00"
  success: "#0a6326"
  warning: "#6b5200"
  error: "#b00c2c"
code:
  comment: muted
  keyword: "#9c0d6b"
  string: success
  number: accent
  definition: secondary
  builtin: "#005f5f"
panes:
  black: "#211f33"
  red: "#af0000"
  green: "#007000"
  yellow: "#875f00"
  blue: "#005faf"
  magenta: "#870087"
  cyan: "#006c70"
  white: "#bcbcbc"
  bright_black: "#6c6c6c"
  bright_red: "#d70000"
  bright_green: "#008700"
  bright_yellow: "#af5f00"
  bright_blue: "#005fff"
  bright_magenta: "#af00af"
  bright_cyan: "#007090"
  bright_white: "#eeeeee"

# All text has a contrast of 7 to 1 or more.
description: White and bright colours on black
colors:
  background: "#000000"
  surface: "#000000"
  panel: "#262626"
  selection: reverse
  selection_unfocused: underline
  added: "#002a00"
  removed: "#380000"
  border: "#d0d0d0"
  text: "#ffffff"
  muted: "#dadada"
  faint: "#bcbcbc"
  primary: "#d7bfff"
  secondary: "#5fd7ff"
  accent: "#ffc75f"
  success: "#5fff5f"
  warning: "#ffff5f"
  error: "#ffafaf"
code:
  comment: muted
  keyword: primary
  string: success
  number: "#ffafff"
  definition: accent
  builtin: secondary
panes:
  black: "#000000"
  red: "#ff5f5f"
  green: "#00d700"
  yellow: "#ffd700"
  blue: "#5fafff"
  magenta: "#ff87ff"
  cyan: "#00d7d7"
  white: "#e4e4e4"
  bright_black: "#a8a8a8"
  bright_red: "#ffafaf"
  bright_green: "#87ff87"
  bright_yellow: "#ffff87"
  bright_blue: "#afd7ff"
  bright_magenta: "#ffafff"
  bright_cyan: "#87ffff"
  bright_white: "#ffffff"

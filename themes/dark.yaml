# Violet is focus and nothing else, blue is work, and amber is what waits for you.
description: Light text on near black
colors:
  background: "#11131c"
  surface: "#181b28"
  panel: "#222638"
  selection: "#36305e"
  selection_unfocused: "#282c42"
  added: "#14301f"
  removed: "#3a1a24"
  border: "#4b5275"
  text: "#dce0f0"
  muted: "#abb2cf"
  faint: "#969ebe"
  primary: "#b9a0ff"
  secondary: "#6cc7f5"
  accent: "#ffb454"
  success: "#87d996"
  warning: "#ecd474"
  error: "#ff9ea8"
code:
  comment: muted
  keyword: "#f0a0d8"
  string: success
  number: accent
  definition: secondary
  builtin: "#72dbd0"
panes:
  black: "#222638"
  red: "#f2707f"
  green: "#6cc77f"
  yellow: "#e5b862"
  blue: "#6c9ef5"
  magenta: "#c08cf0"
  cyan: "#56c2c9"
  white: "#dce0f0"
  bright_black: "#8189a8"
  bright_red: "#ff8787"
  bright_green: "#87d787"
  bright_yellow: "#ffd787"
  bright_blue: "#87afff"
  bright_magenta: "#d7afff"
  bright_cyan: "#87d7d7"
  bright_white: "#ffffff"

// What Sweepspace asks of a page. controls.py calls these by name, and nothing stays behind.
;(() => {
  const PASSWORD = /pass(word|wd|code|phrase)|one.time.code|\b(t?otp|2fa|mfa)\b/i
  const CARD = /card.?(number|num\b|no\b)|\bcc.?(num|csc)|\bcv[vc]2?\b|security.code/i
  const SEARCH = /(?<!re)search|filter|^find\b/i
  const SEARCH_BUTTON = /^search\b|^(find|look ?up)$/i
  const NOT_TEXT = /^(button|submit|reset|image|checkbox|radio|file|hidden|range|color)$/
  // Code editors keep their text in a script, and draw only the part of it that is in sight.
  const EDITORS = ".cm-editor, .CodeMirror, .monaco-editor, .ace_editor"
  const LINES = ".cm-line, .CodeMirror-line, .view-line, .ace_line"
  const WAITING = ["spinner", "splash", "loader", "loading", "skeleton"].map((word) => `[class*=${word} i], [id*=${word} i]`).join()
  const short = (text) => (text ?? "").replace(/\s+/g, " ").trim().slice(0, 100)
  const attribute = (element, name) => Element.prototype.getAttribute.call(element, name) ?? ""

  function nameOf(element) {
    const ids = attribute(element, "aria-labelledby").split(" ")
    const labels = [...ids.map((id) => element.getRootNode().getElementById?.(id)), ...(element.labels ?? [])]
    const own = element.matches("input, textarea, select, body") || element.isContentEditable
    const candidates = [
      attribute(element, "aria-label"),
      ...labels.map((label) => label?.innerText?.split("\n")[0]),
      own ? /^(button|submit)$/.test(element.type) && element.value : element.innerText,
      ...["placeholder", "title", "alt", "name"].map((name) => attribute(element, name)),
      element.querySelector("img[alt]")?.alt,
    ]
    return candidates.map((each) => short(each || "")).find(Boolean) ?? ""
  }

  const wordsOf = (element) =>
    [nameOf(element), ...["name", "id", "autocomplete", "placeholder"].map((name) => attribute(element, name))]
      .join(" ")
      .replaceAll("_", " ")

  function secretOf(element) {
    if (element.localName !== "input" || NOT_TEXT.test(element.type)) return ""
    const words = wordsOf(element)
    if (CARD.test(words)) return "card"
    const dotted = /disc|circle|square/.test(getComputedStyle(element).webkitTextSecurity)
    return element.type === "password" || dotted || PASSWORD.test(words) ? "password" : ""
  }

  const isField = (element) =>
    element.isContentEditable || Boolean(element.editContext) || (element.matches("input, textarea") && !NOT_TEXT.test(element.type))

  const buttonsOf = (field) => [...(field.form?.elements ?? [])].filter((each) => each.type === "submit").map(nameOf)
  const onlySearches = (buttons) => buttons.length > 0 && buttons.every((name) => SEARCH_BUTTON.test(name))

  const isDeclaredSearch = (element) =>
    element.matches("[type=search], [role=searchbox], [name=q]") || Boolean(element.closest("search, [role=search]"))

  const isSearchField = (element) =>
    isDeclaredSearch(element) ||
    (element.localName === "input" && (SEARCH.test(wordsOf(element)) || onlySearches(buttonsOf(element))))

  function isDrawnOver(element) {
    const { opacity, clip, appearance } = getComputedStyle(element)
    const { width, right } = element.getBoundingClientRect()
    return opacity < 0.1 || clip !== "auto" || appearance === "none" || width < 3 || right < 0
  }

  const inputOf = (target) =>
    ((!isField(target) || target.readOnly) &&
      target.closest(EDITORS)?.querySelector("[contenteditable=true], .native-edit-context, textarea")) ||
    target

  function enter(target) {
    const input = inputOf(target.closest("label")?.control ?? target)
    if (input.readOnly || input.ariaReadOnly === "true") return false
    let host = input
    while (host.parentElement?.isContentEditable) host = host.parentElement
    host.scrollIntoView({ block: "nearest" })
    host.focus()
    return focused() === host
  }

  // An editor would indent and close brackets in text that is typed.
  function paste(text) {
    const clipboardData = new DataTransfer()
    clipboardData.setData("text/plain", text)
    const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true })
    return Boolean(focused().closest(EDITORS)) && !focused().dispatchEvent(event)
  }

  function editorsText(editor) {
    const content = editor.querySelector(".cm-content, .CodeMirror-code, .view-lines, .ace_text-layer")
    if (!content) return []
    const lines = [...content.querySelectorAll(LINES)]
    lines.sort((one, other) => one.getBoundingClientRect().top - other.getBoundingClientRect().top)
    const view = content.cmView?.view ?? content.cmTile?.view
    const model = globalThis.monaco?.editor.getModel?.(attribute(editor, "data-uri"))
    const whole = view?.state.doc.toString() ?? (editor.CodeMirror ?? editor.env?.editor ?? model)?.getValue()
    const drawn = lines.map((line) => line.textContent.replaceAll("\u00a0", " ")).join("\n")
    const rest = content.scrollHeight > editor.clientHeight && lines.length * lines[0]?.offsetHeight < content.scrollHeight - editor.clientHeight
    // Its own field holds only scraps of the text.
    const scraps = [...editor.querySelectorAll("textarea")].map((each) => [each.value, ""])
    return [...scraps, [content.textContent, whole || drawn + (rest ? "\n(Only the lines in sight are shown. Scroll for more.)" : "")]]
  }

  // Each preformatted element's visible characters, and its exact text.
  function blocks(root) {
    const found = []
    const keep = (visible, text) => (visible !== text || /\n|\t|^ |  /.test(text)) && found.push([visible, text])
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT, (element) => {
      if (element.shadowRoot) found.push(...blocks(element.shadowRoot))
      if (element.matches(EDITORS)) found.push(...editorsText(element))
      else if (element.localName === "textarea") keep(element.value, element.value)
      else if (element.isContentEditable || isPreformatted(element)) keep(element.innerText, element.innerText.trimEnd())
      else return NodeFilter.FILTER_SKIP
      return NodeFilter.FILTER_REJECT
    })
    walker.nextNode()
    return found
  }

  function isPreformatted(element) {
    if (!(element instanceof HTMLElement) || element.matches("script, style, body")) return false
    const isSpaced = (node) => node.nodeType === Node.TEXT_NODE && /\S\s*\n\s*\S|^(\t|  )[ \t]*(\S|$)/.test(node.data)
    const may = element.matches("pre, code") || [...element.childNodes].some(isSpaced)
    return may && /^(pre|break)/.test(getComputedStyle(element).whiteSpace) && !element.querySelector(`input, textarea, ${EDITORS}`)
  }

  const spinners = () =>
    document
      .getAnimations()
      .filter((each) => each.effect?.getTiming().iterations === Infinity && each.effect.target?.closest(WAITING))
      .map((each) => each.effect.target)

  function isInSight(element) {
    const { top, bottom } = element.getBoundingClientRect()
    return element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && bottom > 0 && top < innerHeight
  }

  const layout = () => ({
    base: document.baseURI,
    blocks: blocks(document),
    busy: (self === top && document.readyState === "loading") || [...document.querySelectorAll("[aria-busy=true]"), ...spinners()].some(isInSight),
    numbered: [...document.querySelectorAll("ol:not([reversed]) > li:first-child")]
      .filter((item) => getComputedStyle(item).listStyleType !== "none")
      .map((item) => [item.textContent, item.parentElement.start]),
    canvas: [...document.querySelectorAll("canvas")].some((each) => each.clientWidth > 200 && each.clientHeight > 100 && isInSight(each)),
  })

  function describe(target) {
    const label = target.closest("label")
    const inner = target.closest("a[href], button, input, select, textarea, summary, [role=button], [role=tab]")
    const element = inner ?? label?.control ?? inputOf(target)
    const form = element.form
    const field = isField(element)
    const fields = form ? [...form.elements].filter(isField) : []
    const submits = form && /^(submit|image)$/.test(element.type)
    const posts = form && (attribute(element, "formmethod") || attribute(form, "method")).toLowerCase() === "post"
    const action = form && URL.parse(attribute(element, "formaction") || attribute(form, "action"), document.baseURI)
    const scripted = document.querySelector("script, [onclick], [onsubmit]")
    const allSearch = fields.length > 0 && fields.every(isSearchField)
    return {
      name: nameOf(element),
      page: /^(https?|file):/.test(location.href) ? location.href : self.origin,
      field,
      editor: field && element.localName !== "input",
      file: element.type === "file",
      styled: element === target && /^(checkbox|radio)$/.test(element.type) && !element.disabled && isDrawnOver(element),
      secret: secretOf(element),
      // Enter in a checkout's "Find your address" posts the whole form.
      search: field ? isSearchField(element) && (!posts || allSearch) : Boolean(submits && allSearch),
      declared: (field && !posts ? [element] : fields).every(isDeclaredSearch),
      browses:
        (element.matches("a[href]") && !/^(#?$|javascript:)/i.test(attribute(element, "href"))) ||
        element.matches("body, summary, [role=tab], [aria-expanded], [aria-haspopup]"),
      posts_to: (posts && !scripted && (submits || field) && action?.href) || "",
      button: (field && buttonsOf(element)[0]) || "",
      options: element.localName === "select" ? [...element.options].map((each) => [each.label, each.value]) : null,
    }
  }

  function focused() {
    let element = document.activeElement ?? document.documentElement
    while (element.shadowRoot?.activeElement) element = element.shadowRoot.activeElement
    return element
  }

  // In a world of its own, so that the page can neither listen nor pass for the user.
  function watch(tell) {
    const known = new WeakMap()
    for (const type of ["pointerdown", "keydown"]) addEventListener(type, (event) => event.isTrusted && tell("null"), true)
    addEventListener("pointermove", (event) => event.isTrusted && tell(JSON.stringify({ at: [event.screenX, event.screenY] })), true)
    function changes(event) {
      const [field] = event.composedPath()
      if (field.localName !== "input") return
      if (!known.has(field)) known.set(field, { field: String(Math.random()), secret: false })
      const about = known.get(field)
      about.secret ||= Boolean(secretOf(field))
      // Whatever a field is called, such digits may be a card's.
      if (about.secret || /\d[\d -]{14}/.test(field.value)) tell(JSON.stringify({ ...about, value: field.value }))
    }
    // The value before a change may be in a snapshot that is on its way.
    for (const type of ["beforeinput", "input"]) addEventListener(type, changes, true)
  }

  function valueOf(element) {
    if (element.localName !== "input") return [element.localName === "textarea" ? element.value : element.textContent, "other"]
    const value = NOT_TEXT.test(element.type) && element.type !== "color" ? "" : element.value
    return [value, value && secretOf(element) ? "secret" : "line"]
  }

  return { describe, enter, paste, layout, focused, watch, values: (fields) => fields.map(valueOf) }
})()

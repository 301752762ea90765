"""What a bot with a browser is told. Importing it does not load Playwright."""

INSTRUCTIONS = """\
You have a real browser of your own, which keeps its logins. Start with `browser_open`. A page \
comes as text, and each control has a reference in square brackets, such as [e12], which you pass \
as `ref`. References end with their page. Each action returns the page or what changed in it, so \
do not read it again unless you need more. It also names new errors of the page. Take a \
screenshot only to judge looks.
When an action would send, post, upload or pay, the user is asked by itself: go ahead, and read \
the result, which says "Sent" or "Not sent". Never type or ask for a password, a code or a card \
number. At a sign-in, a payment form or a captcha, call `browser_ask_user`."""

// Sweepspace's gate inside OpenCode. It only relays: plugin_gate.py decides.
// Whatever goes wrong here throws, and a hook that throws stops its call.
import { readFileSync } from "node:fs"

const connection = JSON.parse(readFileSync(new URL("../connection.json", import.meta.url), "utf8"))

async function ask(kind, body) {
  const response = await fetch(connection.url, {
    method: "POST",
    headers: { Authorization: `Bearer ${connection.token}` },
    body: JSON.stringify({ ...body, kind }),
    timeout: false, // a card may wait for hours
  })
  if (!response.ok) throw new Error("Not run: Sweepspace could not check this. Try it once more.")
  return response.json()
}

async function permit(kind, body) {
  const answer = await ask(kind, body)
  if (answer.allow !== true) throw new Error(answer.message)
  return answer
}

const pause = () => new Promise((wake) => setTimeout(wake, 25))

async function handshake(ctx) {
  // The list of models is whole only once every plugin is set up.
  while (!(await ctx.plugin.list()).data.length) await pause()
  const { data } = await ctx.model.list()
  const models = data.map(({ id, name, providerID, cost, capabilities }) => ({ id, name, providerID, cost, capabilities }))
  const { awaited } = await ask("hello", { models })
  while (awaited && !(await ctx.tool.list()).some(({ options }) => options?.namespace === awaited)) await pause()
  await ask("ready", {})
}

// ACP says nothing while a slow model writes out a long file.
async function reportActivity(ctx) {
  let toldAt = 0
  for await (const { type } of ctx.event.subscribe()) {
    if (!type.endsWith(".delta") || Date.now() - toldAt < 10_000) continue
    toldAt = Date.now()
    await ask("activity", {})
  }
}

// Runs take turns at refreshing a sign-in. One that fails shows at the next call to its provider.
async function refreshSignIns(ctx) {
  for (let finishedOne = false; ; finishedOne = true) {
    const { ids } = await ask("refresh", { finishedOne })
    if (!ids.length) return
    await Promise.allSettled(ids.map((id) => ctx.integration.connection.resolve({ type: "credential", id })))
  }
}

const normalized = (path) => path.replaceAll("\\", "/").replace(/^[a-z]:/i, (drive) => drive.toUpperCase())

// A read brings along each AGENTS.md above its file, as a message from the user. Sweepspace gives the
// user's own copies instead, since those on a task's branch may have been changed.
const isAttached = ({ role, content }) => role === "user" && content[0]?.text?.startsWith("Instructions from: ")

function partsOf({ content, output }) {
  if (Array.isArray(content) && content.length) return content
  const value = content?.length ? content : output
  return [{ type: "text", text: typeof value === "string" ? value : (JSON.stringify(value) ?? "") }]
}

export default {
  id: "sweepspace.gate",
  async setup(ctx) {
    const launches = new Map() // call id -> how its allowed command starts
    const sessions = new Map() // session id -> what it had spent when this process met it
    const redacted = new Map() // a message's text -> the same without secrets
    const counted = new Set() // sessions whose usage was reported for the request to come
    let root
    let lastRun

    async function usage(sessionID) {
      if (!sessions.has(sessionID)) sessions.set(sessionID, await ctx.session.get({ sessionID }))
      const pairs = [...sessions].map(async ([sessionID, before]) => {
        const now = await ctx.session.get({ sessionID })
        return [before, now].map(({ tokens, cost }) => ({ tokens, cost }))
      })
      return Promise.all(pairs)
    }

    // Only while a tool call is open: at any other time this could start a turn of its own.
    async function steer(sessionID, text) {
      if (text) await ctx.session.prompt({ sessionID, text, delivery: "steer" })
    }

    // Takes known secrets out of a result or an error, and adds Sweepspace's notes and whispers.
    async function rewrite(e) {
      const completed = e.status === "completed"
      const failed = !completed || Boolean(e.result.metadata?.exit)
      const given = completed ? partsOf(e.result) : [{ type: "text", text: e.error.message }]
      const texts = given.map(({ text }) => text ?? null)
      const answer = await ask("after", { sessionID: e.sessionID, id: e.id, failed, texts, isRoot: e.sessionID === root })
      const parts = given.map((part, at) => (part.text ? { ...part, text: answer.texts[at] } : part))
      if (answer.note) parts.push({ type: "text", text: answer.note })
      if (completed) e.result = { ...e.result, content: parts }
      else e.error.message = parts.map(({ text }) => text).join("\n\n")
      await steer(e.sessionID, answer.whispers)
    }

    // OpenCode adds messages of its own, such as the output of a background command.
    async function redactAdded(e) {
      const parts = e.messages.flatMap(({ role, content }) => (role === "user" ? content : []))
      const texts = parts.flatMap(({ text }) => text ?? []).filter((text) => !redacted.has(text))
      if (texts.length) {
        const answer = await ask("messages", { texts })
        texts.forEach((text, at) => redacted.set(text, answer.texts[at]))
      }
      const clean = (part) => (part.text ? { ...part, text: redacted.get(part.text) } : part)
      e.messages = e.messages.map((message) => (message.role === "user" ? { ...message, content: message.content.map(clean) } : message))
    }

    await ctx.tool.hook("execute.before", async (e) => {
      try {
        const { launch, paths } = await permit("before", e)
        e.input = { ...e.input, ...paths }
        if (launch) launches.set(e.id, { ...launch, command: e.input.command })
      } catch (refusal) {
        if (e.sessionID === root) await steer(root, (await ask("whispers", {})).text)
        throw refusal
      }
    })

    await ctx.shell.hook("create.before", (e) => {
      const fits = ([, { command, cwd }]) => command === e.command && normalized(cwd) === normalized(e.cwd)
      const [id, launch] = [...launches].find(fits) ?? []
      if (!launch) throw new Error("Not run: Sweepspace has not allowed this command here.")
      launches.delete(id)
      e.shell = launch.program
      e.command = launch.text
      e.env = { ...launch.env, [connection.ownerMark]: process.env[connection.ownerMark] }
    })

    await ctx.permission.hook("evaluate", async (e) => {
      const answer = await ask("evaluate", e).catch((error) => ({ message: error.message }))
      e.effect = answer.allow === true ? "allow" : "deny"
      e.message = answer.message
    })

    await ctx.tool.hook("execute.after", async (e) => {
      launches.delete(e.id)
      if (e.tool === "grep" && e.status === "completed") {
        const { text } = await ask("found", { input: e.input, matches: e.result.output })
        if (text) e.result = { ...e.result, output: [], content: [{ type: "text", text }] }
      }
      await rewrite(e)
    })

    await ctx.session.hook("context", async (e) => {
      const { text, run, role, hidden } = await ask("context", { usage: await usage(e.sessionID) })
      counted.add(e.sessionID)
      if (run !== lastRun) {
        // Each run has its own known secrets and sandbox, and may have its own session.
        launches.clear()
        redacted.clear()
        root = e.sessionID
        lastRun = run
      }
      // Not as `instructions`: a resumed session would keep the old role beside one that changed.
      e.system.push({ type: "text", text: role })
      for (const name of hidden) delete e.tools[name]
      e.messages = e.messages.filter((message) => !isAttached(message))
      await redactAdded(e)
      if (text) e.messages.push({ role: "user", content: [{ type: "text", text }] })
    })

    // Unlike "context", this also comes before a title or a summary is requested.
    await ctx.session.hook("model.request", async (e) => {
      const spent = counted.delete(e.sessionID) ? undefined : await usage(e.sessionID)
      await permit("model", { model: e.model, usage: spent })
    })

    await ctx.session.hook("experimental.idle", async (e) => {
      await ask("activity", { usage: await usage(e.sessionID) })
    })

    await ctx.session.hook("retry", async (e) => {
      if (!(await ask("retry", e)).retry) e.decision = { retry: false }
    })

    // None can be waited for here. If the first fails, the host starts no run.
    handshake(ctx).catch(() => {})
    reportActivity(ctx).catch(() => {})
    refreshSignIns(ctx).catch(() => {})
  },
}

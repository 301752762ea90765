// Posts OpenCode's moments to the host, in the shape of the other agents' hooks.
// These hooks only inform: when the host does not answer, OpenCode goes on without them.
import { randomUUID } from "node:crypto"
import { readFileSync } from "node:fs"
import { dirname, join } from "node:path"

const HOOK_MILLISECONDS = 20_000

export default {
  id: "sweepspace.pane",
  async setup(ctx) {
    const grant = JSON.parse(readFileSync(process.env.SWEEPSPACE_DOOR, "utf8"))
    const given = JSON.parse(readFileSync(join(dirname(process.env.SWEEPSPACE_DOOR), "given.json"), "utf8"))

    // A resumed session brings its totals along, so only their growth is posted.
    const started = Date.now()
    const counted = new Map()
    function usageSinceLastPost({ id, parentID, time, cost, tokens: { cache, ...tokens } = {} }) {
      const now = { ...tokens, cost, cache_read: cache?.read, cache_write: cache?.write }
      const before = counted.get(id) ?? (parentID && time.created > started ? {} : now)
      counted.set(id, now)
      const growth = Object.entries(now).map(([name, total]) => [name, total - (before[name] ?? 0)])
      return { ...Object.fromEntries(growth), id: randomUUID() }
    }

    async function lastMessage(sessionID) {
      const last = (await ctx.session.context({ sessionID })).findLast((it) => it.type === "assistant")
      return last?.content.findLast((part) => part.type === "text")?.text
    }

    async function post(name, { sessionID, tool, input, prompt }) {
      try {
        const session = await ctx.session.get({ sessionID })
        const response = await fetch(grant.hook_url, {
          method: "POST",
          headers: { Authorization: `Bearer ${grant.token}` },
          body: JSON.stringify({
            hook_event_name: name,
            session_id: sessionID,
            agent_id: session.parentID && sessionID,
            tool_name: tool,
            tool_input: input,
            prompt: prompt?.text,
            last_assistant_message: name === "idle" ? await lastMessage(sessionID) : undefined,
            usage: usageSinceLastPost(session),
          }),
          signal: AbortSignal.timeout(HOOK_MILLISECONDS),
        })
        return (await response.json()).text
      } catch {
        return undefined
      }
    }

    // Text that we add comes back through the prompt hook, and is not the user's prompt.
    const added = new Set()
    async function add(sessionID, text) {
      if (!text) return
      added.add(text)
      await ctx.session.prompt({ sessionID, text, delivery: "steer" })
    }

    // Not as `instructions`: a resumed session would keep the old ones beside the new.
    await ctx.session.hook("context", (e) => {
      if (given.text) e.system.push({ type: "text", text: given.text })
    })

    let unlisting
    await ctx.session.hook("prompt", async (e) => {
      // Only now does it come after the plugins that add the skills.
      await (unlisting ??= ctx.skill.transform((all) => given.skills.forEach((id) => all.remove(id))))
      if (added.delete(e.prompt.text)) return
      const text = await post("prompt", e)
      if (text) e.prompt.text += `\n\n${text}`
    })
    await ctx.tool.hook("execute.before", async (e) => {
      const refusal = await post("execute.before", e)
      if (refusal) throw new Error(refusal)
    })
    await ctx.tool.hook("execute.after", async (e) => add(e.sessionID, await post("execute.after", e)))
    await ctx.session.hook("experimental.idle", async (e) => add(e.sessionID, await post("idle", e)))
  },
}

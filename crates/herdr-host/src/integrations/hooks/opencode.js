/** Neither version has an event for the session on the screen, so it is looked at this often. */
const LOOK_MS = 200;

/** Reports the session that is shown, or the one that started it. Returns how to stop. */
function watch(shown, lookUp, stateOf) {
  const rootOf = (id) => {
    const session = id && lookUp(id);
    return session?.parentID ? rootOf(session.parentID) : session?.id;
  };
  const timer = setInterval(() => {
    try {
      const id = rootOf(shown());
      send({ session_id: id, source: "select", state: stateOf(id, rootOf) });
    } catch {
      // OpenCode would draw the error over its screen.
    }
  }, LOOK_MS);
  timer.unref?.();
  return () => clearInterval(timer);
}

export default {
  id: WITH_STATE ? "herdr-host-report" : "herdr-host-report-once",

  /** OpenCode 1. */
  async tui(api) {
    const sessions = api.state.session;
    // A subagent's question is filed under the subagent's session.
    const askers = new Set();
    for (const name of ["permission.asked", "question.asked"]) {
      api.event.on(name, (event) => askers.add(event.properties.sessionID));
    }
    const asks = (id) => sessions.permission(id).length + sessions.question(id).length > 0;
    const stateOf = (id, rootOf) => {
      if (!id) return "idle";
      if ([id, ...askers].some((asker) => rootOf(asker) === id && asks(asker))) return "blocked";
      return (sessions.status(id)?.type ?? "idle") === "idle" ? "idle" : "working";
    };
    const shown = () => api.route.current.params?.sessionID;
    api.lifecycle.onDispose(watch(shown, (id) => sessions.get(id), stateOf));
  },

  /** OpenCode 2, whose state is read from its screen. */
  setup(context) {
    const shown = () => context.ui.router.current().sessionID;
    return watch(shown, (id) => context.data.session.get(id), () => undefined);
  },
};

export default function (pi) {
  const on = (name, state) =>
    pi.on(name, (event, context) => {
      try {
        if (!context.hasUI) return;
        send({
          session_id: context.sessionManager.getSessionId(),
          transcript_path: context.sessionManager.getSessionFile(),
          source: event.reason ?? "resume",
          state,
        });
      } catch {
        // pi would show the error in the conversation.
      }
    });
  on("session_start", "idle");
  if (WITH_STATE) {
    on("agent_start", "working");
    on("agent_end", "idle");
  }
}

// The app's addresses. They are fragments, so none reaches a server or collides with an API route.

export type AgentView = "chat" | "terminal" | "changes";

export const paths = {
  inbox: "#/",
  newWork: "#/new",
  activity: "#/activity",
  settings: "#/settings",
  pair: "#/pair",
  agent: (machine: string, pane: string, view: AgentView = "chat", subagent?: string) =>
    `#/agent/${[machine, pane, view, ...(subagent ? [subagent] : [])].map(encodeURIComponent).join("/")}`,
};

import { spawn } from "node:child_process";

let sending = Promise.resolve();
let sent;

/** Hands a report to the reporter, after the earlier ones. The agent never waits for it. */
function send(report) {
  const line = JSON.stringify({ ...report, state: WITH_STATE ? report.state : undefined });
  if (line === sent || !process.env.HERDR_PANE_ID) return;
  sent = line;
  const run = (done) => {
    const child = spawn(REPORTER[0], REPORTER.slice(1), { stdio: ["pipe", "ignore", "ignore"] });
    child.on("error", done).on("exit", done);
    child.stdin.on("error", () => {}).end(line);
  };
  sending = sending.then(() => new Promise(run)).catch(() => {});
}

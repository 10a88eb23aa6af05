import { paths } from "../../paths";
import { machines } from "../../state/machines";
import { titleOf } from "../../state/naming";
import { Screen } from "../../ui/screen";

export function Inbox() {
  return (
    <Screen title="Inbox">
      {machines.value.flatMap((machine) =>
        machine.snapshot.value?.agents.map((agent) => (
          <a class="item" key={agent.pane_id} href={paths.agent(machine.id, agent.pane_id)}>
            {titleOf(agent)}
          </a>
        )),
      )}
    </Screen>
  );
}

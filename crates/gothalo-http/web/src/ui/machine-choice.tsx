import { machines } from "../state/machines";

/** Picks the machine that a screen is about. With only one, it shows nothing. */
export function MachineChoice({ chosen, onChoose }: { chosen: string; onChoose(id: string): void }) {
  if (machines.value.length < 2) return null;
  return (
    <fieldset class="chips" aria-label="Machine">
      {machines.value.map(({ id, name }) => (
        <button key={id} type="button" class="chip" aria-pressed={id === chosen} onClick={() => onChoose(id)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}

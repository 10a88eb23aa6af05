// Data and code that arrive later.

import { CloudOff } from "lucide";
import type { ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Button } from "./button";
import { Empty, Loading } from "./screen";
import { sentence } from "./toast";

export interface Loaded<T> {
  data?: T;
  error?: unknown;
  /** Loads again, keeping `data` meanwhile. */
  reload(): void;
}

/** Runs `load` whenever `inputs` change. A reply to earlier inputs is never shown. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[]): Loaded<T> {
  const [result, setResult] = useState<{ inputs: unknown[]; data?: T; error?: unknown }>();
  const [round, setRound] = useState(0);
  const current = (held: typeof result) => (held?.inputs.every((input, at) => input === inputs[at]) ? held : undefined);
  useEffect(() => {
    let wanted = true;
    load().then(
      (data) => wanted && setResult({ inputs, data }),
      (error) => wanted && setResult((held) => ({ ...current(held), inputs, error })),
    );
    return () => {
      wanted = false;
    };
  }, [...inputs, round]);
  return { data: current(result)?.data, error: current(result)?.error, reload: () => setRound((n) => n + 1) };
}

export function Failed({ error, retry }: { error: unknown; retry: () => void }) {
  return (
    <Empty icon={CloudOff} title="That did not load">
      <p>{sentence(error)}</p>
      <Button onClick={retry}>Try again</Button>
    </Empty>
  );
}

/** A component whose code is fetched when it is first shown. A `quiet` one shows nothing until then. */
export function lazy<P extends object>(load: () => Promise<ComponentType<P>>, quiet = false): ComponentType<P> {
  let Held: ComponentType<P> | undefined;
  return (props: P) => {
    const { error } = useLoad(async () => {
      Held ??= await load();
    }, []);
    if (Held) return <Held {...props} />;
    if (quiet) return null;
    // A browser remembers a failed import, and the file may belong to a build that has been replaced.
    return error ? (
      <Failed error="this screen needs a link to the machine" retry={() => location.reload()} />
    ) : (
      <Loading />
    );
  };
}

// Pairs a machine: from the link that opened the app, or from a code that is scanned or typed.

import "./pair.css";
import { ScanLine } from "lucide";
import { useEffect, useState } from "preact/hooks";
import { paths } from "../../paths";
import { replace, route } from "../../router";
import { machines } from "../../state/machines";
import { type Invitation, ownBase, pair, readInvitation } from "../../state/pairing";
import { Button } from "../../ui/button";
import { Loading, Screen } from "../../ui/screen";
import { sentence, toast } from "../../ui/toast";
import { Scanner } from "./scanner";

const LOOPBACK = /^https?:\/\/(127\.[\d.]+|localhost|\[::1\])[:/]/;

export function Pair() {
  const { query } = route.value;
  const linked = query.get("pair");
  const own = machines.value.find(({ base }) => base === ownBase);
  const [address, setAddress] = useState(query.get("address") ?? (own ? "" : ownBase.slice(0, -1)));
  const [code, setCode] = useState("");
  const [busy, setBusy] = useState<"link" | "form">();
  const [problem, setProblem] = useState("");
  const [scanning, setScanning] = useState(false);

  const attempt = async (invitation: Invitation, from: "link" | "form") => {
    setBusy(from);
    setProblem("");
    try {
      await pair(invitation);
      replace(paths.inbox);
    } catch (error) {
      // A link that is opened a second time has done its work already.
      if (from === "link" && own && own.link.value !== "revoked") {
        toast(`Already paired with ${own.name}, and that stays. This link did not work: ${sentence(error)}`);
        replace(paths.inbox);
      }
      setProblem(sentence(error));
      setBusy(undefined);
    }
  };
  useEffect(() => {
    if (!linked) return;
    // The code does not stay in the address bar or the history.
    replace(paths.pair);
    void attempt({ address: ownBase, code: linked }, "link");
  }, [linked]);

  /** Fills the form from a whole invitation, and gives what to pair with. */
  const take = (given: Invitation): Invitation => {
    // A bridge with no public address names its own loopback, which is not this device's.
    const usable = given.address && (!LOOPBACK.test(given.address) || LOOPBACK.test(ownBase));
    const taken = { code: given.code, address: usable ? given.address : address };
    setAddress(taken.address);
    setCode(taken.code);
    return taken;
  };
  const scanned = (given: Invitation) => {
    setScanning(false);
    const taken = take(given);
    if (taken.address) void attempt(taken, "form");
    else setProblem("That code does not say where its machine is. Type the address.");
  };
  const typed = (set: (text: string) => void) => (event: { currentTarget: HTMLInputElement }) => {
    const pasted = readInvitation(event.currentTarget.value);
    if (pasted) take(pasted);
    else set(event.currentTarget.value);
  };
  if (linked || busy === "link") return <Loading />;

  const first = machines.value.length === 0;
  const form = (
    <form
      class="pair stack"
      onSubmit={(event) => {
        event.preventDefault();
        void attempt({ address, code }, "form");
      }}
    >
      {first && (
        <>
          <img src="icons/icon.svg" width={56} height={56} alt="" />
          <h1>Pair with your computer</h1>
        </>
      )}
      <p class="muted">
        Run <code class="inline">gothalo pair --web</code> there, and scan or type the code that it shows.
      </p>
      <Button kind="primary" icon={ScanLine} disabled={Boolean(busy)} onClick={() => setScanning(true)}>
        Scan the code
      </Button>
      <p class="or small muted">or</p>
      <label class="field">
        Address
        <input
          class="input"
          inputMode="url"
          autocapitalize="off"
          spellcheck={false}
          placeholder="https://desk.example.ts.net"
          value={address}
          onInput={typed(setAddress)}
        />
      </label>
      <label class="field">
        Code
        <input
          class="input pair-code"
          autocapitalize="characters"
          autocomplete="one-time-code"
          spellcheck={false}
          placeholder="XXXX-XXXX"
          value={code}
          onInput={typed(setCode)}
        />
      </label>
      {problem && (
        <p class="notice failed" role="alert">
          {problem}
        </p>
      )}
      <Button type="submit" busy={Boolean(busy)} disabled={!code.trim() || !address.trim()}>
        Pair
      </Button>
    </form>
  );
  return (
    <>
      {first ? (
        <div class="scroll">
          <div class="page welcome">{form}</div>
        </div>
      ) : (
        <Screen title="Add a machine" back={paths.settings}>
          {form}
        </Screen>
      )}
      {scanning && <Scanner onScan={scanned} onClose={() => setScanning(false)} />}
    </>
  );
}

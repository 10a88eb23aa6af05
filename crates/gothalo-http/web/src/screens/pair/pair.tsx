import { useEffect } from "preact/hooks";
import { paths } from "../../paths";
import { replace } from "../../router";
import { Loading } from "../../ui/screen";
import { toastError } from "../../ui/toast";
import { ownBase, pair } from "./pairing";

export function Pair() {
  useEffect(() => {
    const code = new URLSearchParams(location.hash.slice(1)).get("pair");
    if (code) pair(ownBase, code).then(() => replace(paths.inbox), toastError);
  }, []);
  return <Loading />;
}

// Every agent, with those that need you first.

import "./inbox.css";
import { computed } from "@preact/signals";
import { CloudOff, Search, SearchX, Sprout } from "lucide";
import { Fragment } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { paths } from "../../paths";
import { route } from "../../router";
import { machines } from "../../state/machines";
import { needsYou } from "../../state/naming";
import { Icon } from "../../ui/icon";
import { LinkNotice } from "../../ui/link";
import { WhenNear } from "../../ui/near";
import { Empty, Loading, Screen } from "../../ui/screen";
import { useSteady } from "../../ui/steady";
import { InboxRow } from "./row";
import { matching, type Row, rowsOf, wantsCard } from "./rows";

/** Rows drawn at first, and each time that the end comes near. Only these have their cards fetched. */
const PAGE = 40;

const allRows = computed(() => rowsOf(machines.value));

/** How the inbox was left, so that coming back from an agent finds the same place. */
const left = { search: "", limit: PAGE, top: 0 };

export function Inbox() {
  const [search, setSearch] = useState(left.search);
  const [limit, setLimit] = useState(left.limit);
  Object.assign(left, { search, limit });
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => scroller.current?.scrollTo(0, left.top), []);
  const all = useSteady(allRows.value, machines.value.map(({ snapshot }) => Boolean(snapshot.value)).join());
  const rows = useMemo(() => matching(all, search), [all, search]);
  const live = machines.value.filter((machine) => machine.live.value);
  useEffect(() => {
    for (const { machine, agent } of rows.slice(0, limit)) {
      if (agent && wantsCard(agent) && machine.live.value) machine.cards.want(agent);
    }
  }, [rows, limit, live.length]);
  const waiting = all.filter(({ agent }) => agent && needsYou(agent)).length;
  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) gothalo` : "gothalo";
    return () => {
      document.title = "gothalo";
    };
  }, [waiting]);
  return (
    <Screen title="Inbox" fill>
      <div ref={scroller} class="scroll" onScroll={(event) => (left.top = event.currentTarget.scrollTop)}>
        <div class="page">
          {all.length > 0 && (
            <label class="search">
              <Icon of={Search} size={18} />
              <input
                type="search"
                aria-label="Search"
                placeholder="Search"
                autocapitalize="off"
                value={search}
                onInput={(event) => setSearch(event.currentTarget.value)}
              />
            </label>
          )}
          <Groups rows={rows} limit={limit} />
          {rows.length > limit && <WhenNear key={limit} label="More agents" onNear={() => setLimit(limit + PAGE)} />}
          {!all.some(({ agent }) => agent) ? (
            <NoAgents />
          ) : (
            rows.length === 0 && <Empty icon={SearchX} title="Nothing matches" />
          )}
        </div>
      </div>
      {/* These come and go, so they lie below the rows, where they move none. */}
      {machines.value.map((machine) => (
        <LinkNotice key={machine.id} machine={machine} />
      ))}
      {live.flatMap(({ id, name, snapshot }) =>
        snapshot.value?.unavailable_sessions?.map(({ session }) => (
          <p key={`${id} ${session}`} class="link-notice plain" role="status">
            The session {session} on {name} is not answering
          </p>
        )),
      )}
    </Screen>
  );
}

function Groups({ rows, limit }: { rows: Row[]; limit: number }) {
  const at = route.value;
  const open = at.screen === "agent" && `${at.machine} ${at.pane}`;
  const shown = rows.slice(0, limit);
  let above = "";
  return [...new Set(shown.map(({ group }) => group))].map((name) => (
    <Fragment key={name}>
      <h2 class="heading">
        {name} <span class="tally">{rows.filter(({ group }) => group === name).length}</span>
      </h2>
      <ul class={name === "Needs you" ? "waiting-rows" : "list"} aria-label={name}>
        {shown
          .filter(({ group }) => group === name)
          .map((row) => {
            const waiting = row.agent && needsYou(row.agent);
            if (waiting) above += `${row.key} ${row.card?.state_change_seq} `;
            return <Held key={row.key} row={row} above={waiting ? above : ""} current={row.key === open} />;
          })}
      </ul>
    </Fragment>
  ));
}

/** Each snapshot is all new objects, and a row is drawn again only if what it shows has changed. */
function Held(props: Parameters<typeof InboxRow>[0]) {
  const { machine, title, place, since, unseen, card, agent } = props.row;
  const ofAgent = [agent?.state_change_seq, agent?.branch, agent?.subagents?.running];
  const shown = [machine, title, place, since, unseen, card, ...ofAgent, props.above, props.current];
  return useMemo(() => <InboxRow {...props} />, shown);
}

function NoAgents() {
  const known = machines.value.some(({ snapshot }) => snapshot.value);
  if (!known && machines.value.some(({ link }) => link.value === "connecting")) return <Loading />;
  if (!known) return <Empty icon={CloudOff} title="Nothing to show yet" />;
  return (
    <Empty icon={Sprout} title="No agents are running">
      <p>
        Start one from here, or at the computer with <code class="inline">gothalo run claude</code>.
      </p>
      <a class="button primary" href={paths.newWork}>
        Start an agent
      </a>
    </Empty>
  );
}

import { useVirtualizer } from '@tanstack/react-virtual';
import { Activity, ArrowUp, SearchX } from 'lucide-react';
import { type KeyboardEvent, useEffect, useEffectEvent, useMemo, useRef, useState } from 'react';
import type { LogFilter, LoggedCall } from '../../api/generated';
import { Button } from '../../components/Button';
import { dayOfYear, duration, exactTimeOfDay, plural, timeOfDay } from '../../lib/format';
import { exposeInvisible } from '../../lib/invisible';
import { useClientName } from '../clients/useClients';
import { Empty, Failed, Loaded, Loading } from '../kit/States';
import { summarize } from './summarize';
import { PAGE_SIZE, useCalls } from './useCalls';
import { VerdictBadge } from './verdicts';

const ROW_HEIGHT = 34;
const KEY_STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

interface CallListProps {
  filter: LogFilter;
  selected: number | undefined;
  onSelect: (id: number) => void;
}

export function CallList({ filter, selected, onSelect }: CallListProps) {
  const { head, calls, arrived, hasMore, progress, error, hold, release, loadMore } = useCalls(filter);
  const scroller = useRef<HTMLDivElement>(null);
  const [wasFocused, setWasFocused] = useState(false);
  const virtual = useVirtualizer({
    count: calls.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    // Rows out of sight are for scrolling and the page keys, and would delay the first ones.
    overscan: progress > 0 || wasFocused ? 12 : 0,
  });
  const places = virtual.getVirtualItems();
  const nearEnd = calls.length - (places.at(-1)?.index ?? 0) < 20;
  const fetchMore = useEffectEvent(loadMore);
  // biome-ignore lint/correctness/useExhaustiveDependencies: an empty page changes only `progress`.
  useEffect(() => {
    if (nearEnd && hasMore) fetchMore();
  }, [nearEnd, hasMore, progress]);

  function step(event: KeyboardEvent, index: number) {
    const distance = KEY_STEPS[event.key];
    const next = distance && calls[Math.max(0, Math.min(calls.length - 1, index + distance))];
    if (!next) return;
    event.preventDefault();
    scroller.current?.querySelector<HTMLElement>(`[data-call="${next.id}"]`)?.focus();
    if (selected !== undefined) onSelect(next.id);
  }

  function showNewest() {
    scroller.current?.scrollTo(0, 0);
    release();
  }

  const tabStop =
    places.find(({ index }) => calls[index]?.id === selected) ??
    places.find(({ index }) => index === virtual.range?.startIndex);
  return (
    <div className="calls">
      <div className="call-row call-headings" aria-hidden>
        <span>Time</span>
        <span>Verdict</span>
        <span>Tool</span>
        <span>Arguments</span>
        <span>Client</span>
        <span>Took</span>
      </div>
      {arrived > 0 && (
        <Button className="arrived" variant="primary" size="small" onClick={showNewest}>
          <ArrowUp />
          {arrived < PAGE_SIZE ? plural(arrived, 'new call') : 'Many new calls'}
        </Button>
      )}
      <div className="scroll" ref={scroller} onScroll={({ currentTarget }) => currentTarget.scrollTop > 0 && hold()}>
        <ul
          aria-label="Calls"
          style={{ height: virtual.getTotalSize() }}
          onFocus={() => setWasFocused(true)}
          onPointerMove={hold}
          onPointerLeave={() => scroller.current?.scrollTop === 0 && progress < 2 && release()}
        >
          {places.map((place) => {
            const call = calls[place.index];
            return (
              call && (
                <li key={call.id} style={{ height: ROW_HEIGHT, top: place.start }}>
                  <CallRow
                    call={call}
                    selected={call.id === selected}
                    tabStop={place === tabStop}
                    onClick={() => onSelect(call.id)}
                    onKeyDown={(event) => step(event, place.index)}
                  />
                </li>
              )
            );
          })}
        </ul>
        <Loaded query={head}>
          {() => {
            if (error) return <Failed error={error} retry={loadMore} />;
            if (hasMore) return nearEnd && <Loading label="Looking further back…" />;
            return calls.length === 0 && <NoCalls filtered={Object.values(filter).some(Boolean)} />;
          }}
        </Loaded>
      </div>
    </div>
  );
}

function NoCalls({ filtered }: { filtered: boolean }) {
  return filtered ? (
    <Empty icon={SearchX} title="No calls match">
      Try a longer time or fewer filters.
    </Empty>
  ) : (
    <Empty icon={Activity} title="No calls yet">
      Each tool call of a protected server appears here as it happens.
    </Empty>
  );
}

interface CallRowProps {
  call: LoggedCall;
  selected: boolean;
  tabStop: boolean;
  onClick: () => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

function CallRow({ call, selected, tabStop, ...handlers }: CallRowProps) {
  const client = useClientName()(call.client);
  const summary = useMemo(() => exposeInvisible(summarize(call.arguments)), [call.arguments]);
  const today = new Date(call.time).toDateString() === new Date().toDateString();
  const time = today ? exactTimeOfDay(call.time) : `${dayOfYear(call.time)} ${timeOfDay(call.time)}`;
  const [server, tool] = [exposeInvisible(call.server), exposeInvisible(call.tool)];
  return (
    <button
      type="button"
      className="call-row"
      data-call={call.id}
      aria-expanded={selected}
      tabIndex={tabStop ? 0 : -1}
      {...handlers}
    >
      <span className="muted numeric small">{time}</span>
      <span>
        <VerdictBadge verdict={call.verdict} />
      </span>
      <span className="call-tool">
        <span className="truncate muted">{server}</span>
        <span className="muted">/</span>
        <span className="truncate">{tool}</span>
      </span>
      <span className="truncate mono muted">{summary}</span>
      <span className="truncate muted">{exposeInvisible(client)}</span>
      <span className="muted numeric small">
        {call.outcome === 'error' ? 'failed' : call.duration_ms !== null && duration(call.duration_ms)}
      </span>
    </button>
  );
}

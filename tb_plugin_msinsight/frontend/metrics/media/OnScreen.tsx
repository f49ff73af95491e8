import { type ComponentChildren, createContext } from "preact";
import { useContext, useRef } from "preact/hooks";
import { type Request, useRequest, useVisible } from "../../hooks";

const Visible = createContext(true);

/** A box whose contents ask the server for nothing while it is out of sight. */
export function OnScreen(props: { class: string; run?: string; children: ComponentChildren }) {
  const ref = useRef<HTMLDivElement>(null);
  const visible = useVisible(ref);
  const seen = useRef(false);
  seen.current ||= visible;
  return (
    <div ref={ref} class={props.class} data-run={props.run}>
      <Visible.Provider value={visible}>{seen.current && props.children}</Visible.Provider>
    </div>
  );
}

/** `value`, or what it was when the enclosing `OnScreen` was last in sight. */
export function useLastSeen<T>(value: T): T {
  const held = useRef(value);
  if (useContext(Visible)) held.current = value;
  return held.current;
}

/** `useRequest` that waits until it is in sight. `key` is compared as JSON. */
export function useShownRequest<T>(
  load: (signal: AbortSignal) => Promise<T>,
  key: unknown,
): Request<T> {
  return useRequest(load, [useLastSeen(JSON.stringify(key))]);
}

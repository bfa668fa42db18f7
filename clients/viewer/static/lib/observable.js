// A value that components follow.
import { useLayoutEffect, useState } from "../libraries.min.js";

export function observable(value) {
  const listeners = new Set();
  return {
    get: () => value,
    set(changes) {
      value = { ...value, ...changes };
      for (const listener of listeners) listener(value);
    },
    use() {
      const [, show] = useState(value);
      useLayoutEffect(() => {
        listeners.add(show);
        return () => listeners.delete(show);
      }, []);
      return value;
    },
  };
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const capitalize = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export const count = (amount: number) => amount.toLocaleString('en');

export const plural = (amount: number, one: string, many = `${one}s`) =>
  `${count(amount)} ${amount === 1 ? one : many}`;

/** "a, b and c". The formatter is made on use, so that the popup does not wait for it to load. */
export const listOf = (items: string[]) => new Intl.ListFormat('en-GB').format(items);

export function duration(ms: number): string {
  if (ms < 1) return '<1 ms';
  if (ms < SECOND) return `${Math.round(ms)} ms`;
  if (ms < 10 * SECOND) return `${Number((ms / SECOND).toFixed(1))} s`;
  if (ms < MINUTE) return `${Math.floor(ms / SECOND)} s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min`;
  if (ms < DAY) return `${Math.floor(ms / HOUR)} h`;
  return plural(Math.floor(ms / DAY), 'day');
}

export const ago = (time: number, now: number) => (now - time < MINUTE ? 'just now' : `${duration(now - time)} ago`);

const formatter = (options: Intl.DateTimeFormatOptions) => {
  let format: Intl.DateTimeFormat | undefined;
  return (time: number) => {
    format ??= new Intl.DateTimeFormat(undefined, options);
    return format.format(time);
  };
};

export const timeOfDay = formatter({ hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });
export const exactTimeOfDay = formatter({ timeStyle: 'medium', hourCycle: 'h23' });
export const dayOfYear = formatter({ month: 'short', day: 'numeric' });
export const dateAndTime = formatter({ dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });

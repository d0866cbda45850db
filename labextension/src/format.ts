// How figures and names are written. jupyter_gpuws/render/words.py writes them in the same way.

import { TranslationBundle } from '@jupyterlab/translation';

export const UNKNOWN = 'n/a';
const UNITS = ['KiB', 'MiB', 'GiB', 'TiB', 'PiB'];

export function size(bytes: number | null): string {
  if (bytes === null) {
    return UNKNOWN;
  }
  if (bytes < 1024) {
    return `${bytes} B`;
  }
  const tenths = (power: number) => Math.round((bytes * 10) / 1024 ** power);
  let power = 1;
  while (tenths(power) >= 10240 && power < UNITS.length) {
    power += 1;
  }
  return `${(tenths(power) / 10).toFixed(1)} ${UNITS[power - 1]}`;
}

export function count(value: number): string {
  return value.toLocaleString('en-US');
}

export function figure(value: number | null, unit: string): string {
  return value === null ? UNKNOWN : `${Math.round(value)}${unit}`;
}

export function day(seconds: number): string {
  return new Date(seconds * 1000).toLocaleDateString(
    document.documentElement.lang || undefined,
    { dateStyle: 'medium' }
  );
}

export function age(seconds: number, trans: TranslationBundle): string {
  const minutes = Math.floor((Date.now() / 1000 - seconds) / 60);
  if (minutes < 1) {
    return trans.__('just now');
  }
  if (minutes < 60) {
    return trans.__('%1 min ago', minutes);
  }
  return minutes < 48 * 60
    ? trans.__('%1 h ago', Math.floor(minutes / 60))
    : trans.__('%1 days ago', Math.floor(minutes / 1440));
}

export function daysSince(seconds: number): number {
  return Math.floor((Date.now() / 1000 - seconds) / 86_400);
}

export function lastUse(
  seconds: number | null,
  trans: TranslationBundle
): string {
  const days = seconds === null ? null : daysSince(seconds);
  if (days === null) {
    return UNKNOWN;
  }
  return days < 1
    ? trans.__('used today')
    : trans._n('not used for %1 day', 'not used for %1 days', days);
}

export function items(value: number, trans: TranslationBundle): string {
  return trans._n('%2 item', '%2 items', value, count(value));
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(joinPath(folder, ''));
}

export function joinPath(folder: string, name: string): string {
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

/** Writes the home folder as ~, in a path or in a sentence that quotes paths. */
export function shorten(text: string, home: string): string {
  if (home === '/') {
    return printable(text);
  }
  const start = isWithin(text, home) ? `~${text.slice(home.length)}` : text;
  return printable(start.replaceAll(` ${home}/`, ' ~/'));
}

/** Spells out control characters, what reorders text, and bytes that are not UTF-8. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, character => {
    let code = character.codePointAt(0) ?? 0;
    if (code >= 0xdc80 && code <= 0xdcff) {
      code -= 0xdc00;
    }
    const digits = code.toString(16);
    return code < 0x100
      ? `\\x${digits.padStart(2, '0')}`
      : `\\u${digits.padStart(4, '0')}`;
  });
}

// How figures and names are written. jupyter_gpuws/render/words.py writes them in the same way.

import { TranslationBundle } from '@jupyterlab/translation';

import { IDiskLimit, IGpu, IGpuProcess } from './api/types';

export const UNKNOWN = 'n/a';
export const WARNING_PERCENT = 90;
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

/** "3.5 of 40.0 GiB", with the unit said once where both have the same. */
export function share(
  used: number | null,
  total: number | null,
  trans: TranslationBundle
): string {
  if (used === null || total === null) {
    return size(used);
  }
  const unit = size(total).replace(/^\S+/, '');
  return trans.__('%1 of %2', size(used).replace(unit, ''), size(total));
}

/** Of bytes, or of files once those are what is running out. */
export function worstPercent(limit: IDiskLimit): number | null {
  const { bytes_percent: bytes, files_percent: files } = limit;
  const isShortOfFiles =
    files !== null && files >= WARNING_PERCENT && files > (bytes ?? 0);
  return isShortOfFiles ? files : (bytes ?? files);
}

/** "0–3, 6" */
export function ranges(sorted: number[]): string {
  return sorted
    .map((value, index) => {
      const follows = sorted[index - 1] === value - 1;
      const leads = sorted[index + 1] === value + 1;
      return follows
        ? leads
          ? ''
          : `–${value}`
        : `${index ? ', ' : ''}${value}`;
    })
    .join('');
}

export function gpuName(gpu: IGpu, trans: TranslationBundle): string {
  return printable(gpu.name ?? trans.__('Unknown GPU')).replace(/^NVIDIA /, '');
}

export function ownerName(
  process: IGpuProcess,
  trans: TranslationBundle
): string {
  const names = {
    notebook: process.notebook,
    console: process.notebook,
    kernel: trans.__('Kernel %1', process.kernel_id?.slice(0, 8)),
    terminal: trans.__('Terminal %1', process.terminal),
    server: trans.__('Jupyter server'),
    user: process.name,
    'other-user': trans.__('Other users'),
    unattributed: trans.__('Unattributed')
  };
  return printable(names[process.owner] ?? trans.__('Process'));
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

/** The time of day, so many seconds from now: unlike a duration, it stays true. */
export function clock(seconds: number): string {
  const at = new Date(Date.now() + seconds * 1000);
  const isToday = at.toDateString() === new Date().toDateString();
  return at.toLocaleString(document.documentElement.lang || undefined, {
    timeStyle: 'short',
    dateStyle: isToday ? undefined : 'medium'
  });
}

export function duration(seconds: number, trans: TranslationBundle): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) {
    return minutes
      ? trans.__('%1 min', minutes)
      : trans.__('%1 s', Math.floor(seconds));
  }
  return minutes < 48 * 60
    ? trans.__('%1 h', Math.floor(minutes / 60))
    : trans.__('%1 days', Math.floor(minutes / 1440));
}

/** Where the minutes matter, because they are paid for or are running out. */
export function longDuration(
  seconds: number,
  trans: TranslationBundle
): string {
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? duration(seconds, trans)
    : trans.__('%1 h %2 min', Math.floor(minutes / 60), minutes % 60);
}

export function money(
  amount: number,
  currency: string,
  trans: TranslationBundle
): string {
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return amount > 0 && amount < 0.005
    ? trans.__('under 0.01 %1', currency)
    : `${amount.toLocaleString('en-US', digits)} ${currency}`;
}

export function age(at: number, trans: TranslationBundle): string {
  const seconds = Date.now() / 1000 - at;
  return seconds < 60
    ? trans.__('just now')
    : trans.__('%1 ago', duration(seconds, trans));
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

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/')) || '/';
}

/** `path` without `folder`, which holds it. */
export function below(path: string, folder: string): string {
  return path.slice(joinPath(folder, '').length);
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

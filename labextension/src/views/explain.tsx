// Explanations of errors, and the report.

import { Clipboard, Dialog, Notification } from '@jupyterlab/apputils';
import React, { ReactNode, useEffect, useState } from 'react';

import { IDiagnosis } from '../api/types';
import { printable } from '../format';
import { IFailure } from '../models/jupyter';
import { messageOf } from '../models/reading';
import { Context, IContext, usePanel } from './context';
import { FormDialog } from './dialog';
import { Findings } from './findings';
import { Busy, Notice } from './parts';

const TYPING_MS = 300;
const LONGEST_TRACEBACK = 19_000;
const SHOWN_MS = 20_000;
// Lab cuts a notification's message at 140 characters.
const LONGEST_TITLE = 140;

async function show(
  context: IContext,
  title: string,
  body: ReactNode
): Promise<void> {
  await new FormDialog({
    title,
    body: (
      <Context.Provider value={context}>
        <div className="gpuws-dialog gpuws-mod-wide gpuws-stack">{body}</div>
      </Context.Provider>
    ),
    buttons: [Dialog.okButton({ label: context.trans.__('Close') })],
    focusNodeSelector: 'textarea'
  }).launch();
}

export function askForError(context: IContext): Promise<void> {
  return show(context, context.trans.__('Explain an error'), <Explainer />);
}

function Explainer(): JSX.Element {
  const { trans, workspace } = usePanel();
  const [text, setText] = useState('');
  const [answer, setAnswer] = useState<IDiagnosis | string | null>(null);
  useEffect(() => {
    let isWanted = true;
    const ask = async () => {
      const reply = await workspace.environment.explain(text).catch(messageOf);
      if (isWanted) {
        setAnswer(reply);
      }
    };
    const timer = text.trim()
      ? setTimeout(() => void ask(), TYPING_MS)
      : undefined;
    setAnswer(null);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [text, workspace]);
  const prompt = trans.__(
    'Paste a traceback, a log, a job script or a build file'
  );
  return (
    <>
      <textarea
        autoFocus
        rows={6}
        spellCheck={false}
        aria-label={prompt}
        placeholder={prompt}
        onChange={event => setText(event.target.value)}
      />
      {typeof answer === 'string' ? (
        <Notice tone="error">{answer}</Notice>
      ) : answer?.findings.length ? (
        <Findings diagnosis={answer} />
      ) : answer ? (
        trans.__(
          'Nothing in this text is a GPU or disk error that is known here.'
        )
      ) : (
        text.trim() && <Busy>{trans.__('Reading it…')}</Busy>
      )}
    </>
  );
}

export async function copyReport(context: IContext): Promise<void> {
  const { trans, workspace } = context;
  let report: string;
  try {
    report = await workspace.environment.report();
  } catch (failure) {
    Notification.error(messageOf(failure), { autoClose: SHOWN_MS });
    return;
  }
  // A browser refuses once the click is a few seconds old, and the text is then shown instead.
  const read = () =>
    void show(
      context,
      trans.__('Report'),
      <textarea
        readOnly
        rows={22}
        aria-label={trans.__('Report')}
        value={report}
      />
    );
  if (navigator.userActivation?.isActive === false) {
    return read();
  }
  Clipboard.copyToSystem(report);
  Notification.success(
    trans.__('Copied, without your user name, host name or home folder.'),
    {
      autoClose: SHOWN_MS,
      actions: [{ label: trans.__('Read it'), callback: read }]
    }
  );
}

/** When a cell fails with a known error, offers its explanation. A newer offer replaces it. */
export class FailureOffers {
  isOn = true;
  private notification: string | null = null;

  constructor(
    private readonly context: IContext,
    private readonly turnOff: () => void
  ) {
    // An offer that is lost does no harm.
    context.jupyter.cellFailed.connect(
      (_, failure) => void this.offer(failure).catch(() => undefined)
    );
  }

  private async offer({ kernel, traceback }: IFailure): Promise<void> {
    if (!this.isOn) {
      return;
    }
    const { trans, workspace } = this.context;
    const diagnosis = await workspace.environment.explain(
      traceback.slice(-LONGEST_TRACEBACK),
      kernel
    );
    const [first] = diagnosis.findings;
    if (first?.severity !== 'error') {
      return;
    }
    if (this.notification) {
      Notification.dismiss(this.notification);
    }
    const explain = () =>
      void show(
        this.context,
        trans.__('Why the cell failed'),
        <Findings diagnosis={diagnosis} />
      );
    this.notification = Notification.info(
      printable(first.title).slice(0, LONGEST_TITLE),
      {
        autoClose: SHOWN_MS,
        actions: [
          {
            label: trans.__('Explain'),
            displayType: 'accent',
            callback: explain
          },
          { label: trans.__('Turn these off'), callback: this.turnOff }
        ]
      }
    );
  }
}

// Where the protocol's own features are fitted to VS Code.
import * as vscode from 'vscode';
import type { Middleware } from 'vscode-languageclient/node';
import { runCLI } from './commands';
import type { Hints } from './hints';
import type { Roots } from './roots';
import type { Server } from './server';

/** A hover begins with its warnings, and their related places. More than this would push the diff out of sight. */
const relatedPlaces = 3;

/** Cuts the warning of a change to its verdict. The hover's own text has the diff, and then all of its causes. */
function shorten(diagnostic: vscode.Diagnostic): void {
  const { code, severity, message, relatedInformation: related } = diagnostic;
  if ((code === 'replace' || code === 'destroy') && severity !== vscode.DiagnosticSeverity.Error) {
    diagnostic.message = message.split('\n')[0] ?? message;
    diagnostic.relatedInformation = [];
    return;
  }
  const [first, ...others] = related && related.length > relatedPlaces ? related.splice(relatedPlaces - 1) : [];
  if (first) {
    related?.push(new vscode.DiagnosticRelatedInformation(first.location, `${first.message} … and ${others.length} more in the hover`));
  }
}

/** It takes the parts of the extension late, since they are made from the server that it is made for. */
export function middleware(parts: () => { server: Server; roots: Roots; hints: Hints }): Middleware {
  return {
    provideInlayHints: (document, range, token, next) => (parts().hints.style === 'plain' ? next(document, range, token) : []),

    provideCodeLenses: async (document, token, next) => {
      const lenses = await next(document, token);
      for (const { command } of lenses ?? []) {
        if (command?.command === 'planls.planText') {
          command.command = 'planls.showPlan';
        }
      }
      return lenses;
    },

    // A code action does all that the command in the palette does.
    executeCommand: (command, args: string[], next): unknown => {
      const { server, roots } = parts();
      const root = roots.of(args[0] ?? '');
      if (root && command === 'planls.selectEnvironment') {
        return roots.selectEnvironment(root, args[1] ?? '');
      }
      return root && (command === 'planls.verify' || command === 'planls.preview') ? runCLI(command, server, root) : next(command, args);
    },

    handleDiagnostics: (uri, diagnostics, next) => {
      diagnostics.forEach(shorten);
      next(uri, diagnostics);
    },
  };
}

// The example that the walk-through opens.
import * as vscode from 'vscode';

/** Opens a fresh copy, so that saving it changes nothing in the extension, and puts the cursor on a value to edit. */
export async function openExample(context: vscode.ExtensionContext): Promise<void> {
  const storage = vscode.Uri.file(context.globalStorageUri.fsPath);
  const copy = vscode.Uri.joinPath(storage, 'example');
  await vscode.workspace.fs.createDirectory(storage);
  await vscode.workspace.fs.copy(vscode.Uri.joinPath(context.extensionUri, 'dist', 'example'), copy, { overwrite: true });
  const document = await vscode.workspace.openTextDocument(vscode.Uri.joinPath(copy, 'main.tf'));
  const value = document.getWordRangeAtPosition(document.positionAt(document.getText().indexOf('= "') + '= "'.length), /[^"]+/);
  await vscode.window.showTextDocument(document, { preview: false, selection: value });
}

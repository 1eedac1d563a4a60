// How many characters fit an editor. No API says so, but the layout of the editor's groups is in pixels.
import * as vscode from 'vscode';

interface Group {
  size?: number;
  groups?: Group[];
}

/** The pixels that line numbers and the scroll bar take, and those that the minimap does. */
const margins = 80;
const minimap = 70;
/** The width of a character in a fixed font, as a share of the font's size. */
const aspect = 0.6;

/** Each level of the layout is split the other way than the one above it. A width that it does not give is Infinity. */
function widthsOf(groups: Group[], sideBySide: boolean, outer: number): number[] {
  return groups.flatMap((group) => {
    const width = sideBySide ? (group.size ?? outer) : outer;
    return group.groups ? widthsOf(group.groups, !sideBySide, width) : width;
  });
}

/** Returns what gives the width of an editor, in characters, for as long as the layout stays. */
export async function measureEditors(): Promise<(editor: vscode.TextEditor) => number> {
  const layout = await vscode.commands.executeCommand<{ orientation: number; groups: Group[] }>('vscode.getEditorLayout');
  const widths = widthsOf(layout.groups, layout.orientation === 0, Infinity);
  return ({ viewColumn, document }) => {
    const settings = vscode.workspace.getConfiguration('editor', document);
    const pixels = (widths[(viewColumn ?? 0) - 1] ?? Infinity) - margins - (settings.get('minimap.enabled') ? minimap : 0);
    return pixels / (settings.get('fontSize', 14) * aspect);
  };
}

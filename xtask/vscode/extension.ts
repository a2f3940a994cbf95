// Connects VS Code to `l1c lsp`.

import { type ExtensionContext, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const command = workspace.getConfiguration("l1").get("compiler", "l1c");
  const fileEvents = workspace.createFileSystemWatcher("**/*.l1");
  context.subscriptions.push(fileEvents);
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "l1" }));
  client = new LanguageClient("l1", "L1", { command, args: ["lsp"] }, { documentSelector, synchronize: { fileEvents } });
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}

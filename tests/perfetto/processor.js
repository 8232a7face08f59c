// SPDX-License-Identifier: GPL-2.0
//
// node processor.js DIR: give standard input to the trace processor in DIR, and print its replies.
// Its script is written for a browser's worker, so this supplies the little that it uses of one.

const fs = require("fs");
const path = require("path");
const vm = require("vm");

const load = (name) => fs.readFileSync(path.join(process.argv[2], path.basename(name)));

globalThis.self = globalThis;
globalThis.location = { href: "" };
globalThis.importScripts = () => {};
globalThis.XMLHttpRequest = class {
	open(method, name) {
		this.response = load(name);
	}

	send() {}
};
vm.runInThisContext(load("engine_bundle.js").toString());

// Node runs out of work once the WebAssembly has been compiled and started.
process.once("beforeExit", () => {
	const port = { postMessage: (reply) => process.stdout.write(reply) };

	self.onmessage({ data: port });
	port.onmessage({ data: fs.readFileSync(0) });
});

// node trace_processor.js FOLDER: runs the WebAssembly build of Perfetto's trace processor that
// lies in the folder, as its web worker would. Requests come on stdin, and replies go to stdout.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = name => fs.readFileSync(path.join(process.argv[2], path.basename(name)));
const worker = vm.createContext({
  WebAssembly, TypeError, Uint8Array, TextDecoder, performance, crypto, setTimeout, clearTimeout, URL,
  console: new console.Console(process.stderr),
  WorkerGlobalScope: class {},
  location: {href: "worker"},
  XMLHttpRequest: class {
    open(_, name) {
      this.response = read(name);
    }

    send() {}
  },
});
worker.self = worker;
vm.runInContext(read("engine_bundle.js").toString(), worker);

const port = {postMessage: reply => process.stdout.write(reply)};
worker.onmessage({data: port});
process.once("beforeExit", () => port.onmessage({data: fs.readFileSync(0)}));

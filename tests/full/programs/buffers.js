// Buffers are made in worker threads, freed in the main one, and piped through a child.
const { execFileSync } = require("child_process");
const { Worker, isMainThread, parentPort, workerData } = require("worker_threads");
const zlib = require("zlib");

function work(seed) {
    let last;
    for (let round = 0; round < 500; round++) {
        const input = Buffer.alloc(5000 + round * 997, `${seed} ${round}`);
        last = zlib.inflateSync(zlib.deflateSync(input, { level: 1 }));
        if (!last.equals(input)) throw new Error(`round ${round} differs`);
    }
    return new Uint8Array(last);
}

if (isMainThread) {
    const start = (seed) =>
        new Promise((done) => new Worker(__filename, { workerData: seed }).on("message", done));
    Promise.all([1, 2, 3].map(start)).then((results) =>
        process.stdout.write(execFileSync("cksum", { input: Buffer.concat(results) })),
    );
} else {
    const result = work(workerData);
    parentPort.postMessage(result, [result.buffer]);
}

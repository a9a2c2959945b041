// Compiles a job as Flamenco's Manager does, with only the part of its API that our job type uses, and prints the tasks.
//   node flamenco_stand_in.js JOB_TYPE.js job.json
const fs = require("fs"), vm = require("vm");

const [script, submitted] = process.argv.slice(2).map(path => fs.readFileSync(path, "utf8"));
const author = {
    Command: (name, parameters) => ({ name, parameters }),
    Task: (name, type) => ({
        name, type, commands: [], after: [],
        addCommand(command) { this.commands.push(command); },
        addDependency(task) { this.after.push(task.name); },
    }),
};
const tasks = [];
// The Manager keeps a copy, so what is added to a task later is lost.
const job = { ...JSON.parse(submitted), addTask: task => tasks.push(JSON.parse(JSON.stringify(task))) };
const type = vm.runInNewContext(`${script}; compileJob(job); JOB_TYPE`, { author, job });
console.log(JSON.stringify({ type, tasks }));

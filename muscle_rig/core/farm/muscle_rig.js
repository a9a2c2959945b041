// SPDX-License-Identifier: GPL-3.0-or-later
// Muscle Rig's job type for Flamenco. Put it in a folder "scripts" beside flamenco-manager.

const JOB_TYPE = {
    label: "Muscle Rig",
    settings: [
        { key: "frames", type: "string", required: true, eval: "f'{C.scene.frame_start}-{C.scene.frame_end}'",
          description: "The first and the last frame, as in 1-250" },
        { key: "chunk_size", type: "int32", default: 100, propargs: { min: 1 }, description: "Frames in each task" },
        { key: "object", type: "string", default: "",
          description: "A face's name. If it is empty, every character is simulated and they touch" },
        { key: "cache", type: "string", subtype: "dir_path", required: true,
          eval: "str(abspath('//muscle_rig_cache'))",
          description: "Gets a file for each frame. Every worker must reach it" },
        { key: "output", type: "string", subtype: "file_path", required: true,
          eval: "bpy.data.filepath.removesuffix('.blend') + '_simulated.blend'",
          description: "A copy of the shot that plays the simulation" },
        { key: "blendfile", type: "string", required: true, visible: "web", description: "The shot" },
    ],
};

function compileJob(job) {
    const settings = job.settings;
    for (const key of ["blendfile", "cache", "output"]) {
        if (!settings[key]) throw `The job has no ${key}. Give its path.`;
    }
    if (/\{[^{}]+\}/.test(settings.object || "")) {
        throw `Flamenco could take the braces in "${settings.object}" for a variable. Rename the face.`;
    }
    // Not frameChunker: it refuses negative frames, and writes a chunk of two as "3,4".
    const range = /^\s*(-?\d+)(?:-(-?\d+))?\s*$/.exec(settings.frames);
    const first = range && Number(range[1]), last = range && Number(range[2] || range[1]);
    if (!range || last < first || last - first >= 100000) {
        throw `"${settings.frames}" is not a range of at most 100,000 frames, such as 1-250.`;
    }
    const size = settings.chunk_size === undefined ? 100 : Number(settings.chunk_size);
    if (!Number.isInteger(size) || size < 1) throw "Give a chunk_size of 1 or more.";

    // It checks every frame's file, solves any that is missing or damaged, and saves.
    const gather = simulation("gather", settings, `${first}-${last}`, ["--output", settings.output]);
    for (let start = first; start <= last; start += size) {
        const frames = `${start}-${Math.min(start + size - 1, last)}`;
        const chunk = simulation(`simulate-${frames}`, settings, frames, ["--allow-unsettled"]);
        job.addTask(chunk);
        gather.addDependency(chunk);
    }
    job.addTask(gather);
}

function simulation(name, settings, frames, more) {
    const who = settings.object ? `--object=${settings.object}` : "--characters=all";
    const task = author.Task(name, "blender");
    task.addCommand(author.Command("blender-render", {
        exe: "{blender}",
        exeArgs: "{blenderArgs}",
        argsBefore: [],
        blendfile: settings.blendfile,
        // A path is an argument of its own, since Flamenco maps only those that begin with a shared folder.
        args: ["--command", "muscle_rig", "simulate", who, `--frames=${frames}`, "--cache", settings.cache].concat(more),
    }));
    return task;
}

// Plays a face from Muscle Rig's Export for Engine in three.js. docs/engines.md describes the files that it reads.
//
//   const face = await loadFace("face.engine.json");
//   scene.add(face.scene);
//   face.set("jawOpen", 0.5);  // or play face.animations with an AnimationMixer
//   face.update();             // before each render

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const FORMAT = "muscle_rig_engine";
const VERSION = 1;

const sum = ({ offset, terms }, inputs) => terms.reduce((total, [i, weight]) => total + weight * inputs[i], offset);

export function correctiveValue({ factors }, inputs) {
  const product = factors.reduce((total, factor) => total * Math.max(0, sum(factor, inputs)), 1);
  return Math.min(1, product);
}

export function maskWeight(mask, inputs) {
  return THREE.MathUtils.clamp(sum(mask, inputs), 0, 1);
}

export async function loadFace(url) {
  const base = new URL(url, document.baseURI);
  const beside = (name) => new URL(encodeURIComponent(name), base).href;
  const rules = await (await fetched(base)).json();
  if (rules.format !== FORMAT) throw new Error(`${url} is not from Export for Engine.`);
  if (rules.version > VERSION) throw new Error(`${url} is from a newer Muscle Rig. Use the player that came with it.`);
  const face = new Face(rules, await new GLTFLoader().loadAsync(beside(rules.model)));
  for (const sheet of rules.wrinkles?.sheets ?? []) {
    const [normals, masks] = await Promise.all(
      ["normal_maps", "masks"].map((kind) => loadStack(sheet.tiles.flatMap((tile) => tile[kind].map(beside)))),
    );
    face.addWrinkles(sheet, normals, masks);
  }
  return face;
}

class Face {
  constructor(rules, gltf) {
    this.rules = rules;
    this.scene = gltf.scene;
    this.animations = gltf.animations;
    /** The values that the rules last read. Write here those that are no keys, such as a jaw bone's angle. */
    this.inputs = rules.inputs.map((input) => input.rest);
    this.maskWeights = new Float32Array(rules.wrinkles?.masks.length ?? 0);
    /** Times the wrinkles' depth. */
    this.wrinkles = { value: 1 };
    this.meshes = meshesByObject(gltf);
  }

  /** On every object that has a key of this name. */
  set(key, value) {
    for (const name of this.rules.objects) {
      for (const mesh of this.meshes.get(name) ?? []) {
        const index = mesh.morphTargetDictionary?.[key];
        if (Number.isInteger(index)) mesh.morphTargetInfluences[index] = value;
      }
    }
  }

  /** Sets the correctives and masks from the keys. Give the seconds into the exported animation, if that is playing. */
  update(seconds) {
    this.rules.inputs.forEach((input, i) => {
      if ("key" in input) {
        const [mesh] = this.meshes.get(input.object);
        this.inputs[i] = mesh.morphTargetInfluences[mesh.morphTargetDictionary[input.key]];
      } else if (input.frames && seconds !== undefined) {
        this.inputs[i] = interpolate(input.frames, seconds * this.rules.frame_rate);
      }
    });
    for (const corrective of this.rules.correctives) this.set(corrective.key, correctiveValue(corrective, this.inputs));
    this.rules.wrinkles?.masks.forEach((mask, i) => (this.maskWeights[i] = maskWeight(mask, this.inputs)));
  }

  addWrinkles(sheet, normals, masks) {
    const uniforms = {
      wrinkleNormals: { value: normals },
      wrinkleMasks: { value: masks },
      wrinkleWeights: { value: this.maskWeights },
      wrinkleAmount: this.wrinkles,
    };
    const code = wrinkleShader(this.rules.wrinkles, sheet);
    for (const { object, material, uv_set } of sheet.surfaces) {
      for (const mesh of this.meshes.get(object).filter((own) => own.material.name === material)) {
        mesh.geometry.setAttribute("wrinkleUv", mesh.geometry.getAttribute(uv_set ? `uv${uv_set}` : "uv"));
        mesh.material = mesh.material.clone(); // other objects may share it
        mesh.material.defines = { ...mesh.material.defines, USE_TANGENT: "" };
        mesh.material.customProgramCacheKey = () => code;
        mesh.material.onBeforeCompile = (shader) => {
          Object.assign(shader.uniforms, uniforms);
          shader.vertexShader = shader.vertexShader.replace(
            "void main() {",
            "in vec2 wrinkleUv; out vec2 vWrinkleUv;\nvoid main() { vWrinkleUv = wrinkleUv;",
          );
          shader.fragmentShader = shader.fragmentShader
            .replace("void main() {", `${code}\nvoid main() {`)
            .replace("#include <normal_fragment_maps>", "$&\n#ifndef FLAT_SHADED\nnormal = wrinkled(normal);\n#endif");
        };
      }
    }
  }
}

function wrinkleShader({ green, masks }, { tiles }) {
  const float = (number) => Number(number).toExponential();
  const [layers, pictures] = [tiles[0].normal_maps.length, tiles[0].masks.length];
  const findTile = tiles.map(({ udim }, i) => `if (${udim ? `udim == ${float(udim)}` : true}) tile = ${float(i)};`);
  const addMasks = masks.map(
    ({ layer, picture, channel, strength }, i) =>
      `depths[${layer | 0}] += ${float(strength)} * wrinkleWeights[${i}] * masks[${picture | 0}][${channel | 0}];`,
  );
  return `
    uniform mediump sampler2DArray wrinkleNormals, wrinkleMasks;
    uniform float wrinkleWeights[${masks.length}], wrinkleAmount;
    in vec2 vWrinkleUv;

    #ifndef FLAT_SHADED
    vec3 wrinkled(vec3 normal) {
      // glTF's V runs down, and UDIM's up.
      float udim = 1001. + floor(vWrinkleUv.x) + 10. * floor(1. - vWrinkleUv.y), tile = -1.;
      ${findTile.join("\n")}

      vec3 masks[${pictures}];
      for (int i = 0; i < ${pictures}; i++)
        masks[i] = texture(wrinkleMasks, vec3(vWrinkleUv, tile * ${float(pictures)} + float(i))).rgb;
      vec4 depths = vec4(0);
      ${addMasks.join("\n")}

      // Heights add up, and so do their slopes; normals do not.
      vec2 slope = vec2(0);
      for (int i = 0; i < ${layers}; i++) {
        vec3 mapped = texture(wrinkleNormals, vec3(vWrinkleUv, tile * ${float(layers)} + float(i))).rgb * 2. - 1.;
        slope += max(depths[i], 0.) * mapped.xy / mapped.z;
      }
      slope *= tile < 0. ? 0. : wrinkleAmount;
      slope.y *= ${float(green === "DIRECTX" ? -1 : 1)};

      // Keys turn the normal but not the tangent, so that is set upright again.
      vec3 bitangent = normalize(vBitangent), upright = normalize(vNormal);
      vec3 tangent = normalize(vTangent - upright * dot(vTangent, upright));
      return normalize(normal + dot(normal, upright) * (slope.x * tangent + slope.y * bitangent));
    }
    #endif`;
}

/** By Blender's names, which three.js alters. An object has a mesh for each of its materials. */
function meshesByObject({ scene }) {
  const meshes = new Map();
  scene.traverse((mesh) => {
    if (!mesh.isMesh) return;
    let owner = mesh;
    while (owner.userData.name === undefined && owner.parent) owner = owner.parent;
    meshes.set(owner.userData.name, [...(meshes.get(owner.userData.name) ?? []), mesh]);
  });
  return meshes;
}

/** Pictures of one size as one texture, so that any number of tiles and masks takes two samplers. */
async function loadStack(urls) {
  const decode = async (url) => createImageBitmap(await (await fetched(url)).blob(), { colorSpaceConversion: "none" });
  const pictures = await Promise.all(urls.map(decode));
  const { width, height } = pictures[0];
  const canvas = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  const bytes = new Uint8Array(4 * width * height * pictures.length);
  pictures.forEach((picture, i) => {
    canvas.drawImage(picture, 0, 0);
    bytes.set(canvas.getImageData(0, 0, width, height).data, 4 * width * height * i);
  });
  return Object.assign(new THREE.DataArrayTexture(bytes, width, height, pictures.length), {
    wrapS: THREE.RepeatWrapping,
    wrapT: THREE.RepeatWrapping,
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearMipmapLinearFilter,
    generateMipmaps: true,
    needsUpdate: true,
  });
}

async function fetched(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} cannot be loaded: ${response.status} ${response.statusText}`);
  return response;
}

function interpolate(values, at) {
  const place = THREE.MathUtils.clamp(at, 0, values.length - 1);
  return THREE.MathUtils.lerp(values[Math.floor(place)], values[Math.ceil(place)], place % 1);
}

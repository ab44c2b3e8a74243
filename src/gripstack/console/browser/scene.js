// Draws a robot from its URDF (see body.py and page/scene.py). z is up, and lengths are in m.

import { CSS2DObject, CSS2DRenderer, OrbitControls, THREE } from "nicegui-scene";

const UP = new THREE.Vector3(0, 0, 1);
const EYE = new THREE.Vector3(0.75, -0.42, 0.6).normalize(); // from the robot to the camera
const DOUBT = 0.25; // the opacity of a link whose place is not known
const SMALLEST = 0.001; // the radius of what fills the view, at the least
const SLOW_FRAME = 40; // ms; a browser that takes longer draws less often, so that its controls stay quick

const FLOOR_PAINT = new THREE.LineBasicMaterial({ vertexColors: true, transparent: true, depthWrite: false });

const alongZ = (geometry) => geometry.rotateX(Math.PI / 2);
const UNIT = {
  box: new THREE.BoxGeometry(1, 1, 1),
  sphere: new THREE.SphereGeometry(0.5, 20, 14),
  cylinder: alongZ(new THREE.CylinderGeometry(0.5, 0.5, 1, 28)),
  cone: alongZ(new THREE.CylinderGeometry(0.5, 0, 1, 20)), // its apex is at -z
};

function paint([red, green, blue, opacity]) {
  const color = new THREE.Color().setRGB(red, green, blue, THREE.SRGBColorSpace);
  const sheer = opacity < 1;
  return new THREE.MeshLambertMaterial({ color, opacity, transparent: sheer, depthWrite: !sheer, side: THREE.DoubleSide });
}

function between(kind, start, end, width, material) {
  const mesh = new THREE.Mesh(UNIT[kind], material);
  const span = end.clone().sub(start);
  mesh.position.copy(start).addScaledVector(span, 0.5);
  mesh.scale.set(width, width, span.length() || width);
  if (span.length()) mesh.quaternion.setFromUnitVectors(UP, span.normalize());
  return mesh;
}

function shapeOf({ kind, text, numbers }) {
  const [start, end] = [0, 3].map((at) => new THREE.Vector3().fromArray(numbers, at));
  const width = numbers[10];
  if (kind === "text") {
    const label = new CSS2DObject(Object.assign(document.createElement("span"), { textContent: text, className: "tag" }));
    label.position.copy(start);
    label.center.set(-0.3, 0.5); // beside its point, since it is larger here than in RViz
    return label;
  }
  const material = paint(numbers.slice(6, 10));
  if (kind !== "arrow") return between(kind, start, end, width, material);
  const neck = end.clone().lerp(start, Math.min(0.5, (2 * width) / start.distanceTo(end)));
  return new THREE.Group().add(between("cylinder", start, neck, width, material), between("cone", end, neck, 2 * width, material));
}

function cloudOf({ points, colours, size, opacity }) {
  const linear = colours.map((value) => value ** 2.2);
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(points, 3))
    .setAttribute("color", new THREE.Float32BufferAttribute(linear, 3));
  const material = { size: 3 * size, vertexColors: true, opacity, transparent: opacity < 1, depthWrite: opacity >= 1 };
  return new THREE.Points(geometry, new THREE.PointsMaterial(material));
}

// A grid that fades out, so many cells from its middle.
function floorOf(cell, cells) {
  const [corners, colours] = [[], []];
  for (let across = -cells; across <= cells; across++) {
    for (let along = -cells; along < cells; along++) {
      for (const [x, y] of [[across, along], [across, along + 1], [along, across], [along + 1, across]]) {
        corners.push(x * cell, y * cell, 0);
        colours.push(0.36, 0.4, 0.47, Math.max(0, 1 - Math.hypot(x, y) / cells));
      }
    }
  }
  const geometry = new THREE.BufferGeometry()
    .setAttribute("position", new THREE.Float32BufferAttribute(corners, 3))
    .setAttribute("color", new THREE.Float32BufferAttribute(colours, 4));
  return new THREE.LineSegments(geometry, FLOOR_PAINT);
}

class View {
  constructor(host, arms, complain) {
    this.host = host;
    this.complain = complain;
    this.renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    this.labels = new CSS2DRenderer();
    this.labels.domElement.className = "tags";
    host.append(this.renderer.domElement, this.labels.domElement);

    this.world = new THREE.Scene();
    this.camera = new THREE.PerspectiveCamera(35);
    this.camera.up.copy(UP);
    const lamp = new THREE.DirectionalLight(0xffffff, 1.7);
    lamp.position.set(0.4, 1, 0.8);
    this.camera.add(lamp, lamp.target);
    this.world.add(this.camera, new THREE.AmbientLight(0xffffff, 1.5));
    this.base = new THREE.Group();
    this.world.add(this.base);

    this.frames = new Map([["odom", this.world]]);
    this.meshes = new Map();
    this.layers = new Map();
    this.arms = arms.map((arm) => this.build(arm));
    if (!this.arms.some(({ parts }) => parts.length)) complain("There is no URDF with shapes to draw.");
    this.controls = new OrbitControls(this.camera, host);
    this.controls.listenToKeyEvents(host);
    this.controls.addEventListener("change", () => this.redraw());
    this.controls.addEventListener("start", () => (this.steered = true));
    new ResizeObserver(() => this.resize()).observe(host);
    this.pose({ arms: arms.map(() => ({})), base: [0, 0, 0] });
    this.posed = false;
  }

  build({ root, links, joints }) {
    const groups = new Map(links.map(({ name }) => [name, new THREE.Group()]));
    const parts = links.flatMap(({ name, parts }) => parts.map((part) => this.part(part, groups.get(name))));
    const moving = [];
    for (const joint of joints) {
      const origin = new THREE.Group().add(groups.get(joint.child));
      origin.applyMatrix4(new THREE.Matrix4().fromArray(joint.origin));
      groups.get(joint.parent).add(origin);
      if (joint.axis) moving.push({ ...joint, link: groups.get(joint.child), axis: new THREE.Vector3(...joint.axis) });
    }
    groups.forEach((group, name) => this.frames.has(name) || this.frames.set(name, group));
    this.base.add(groups.get(root));
    return { moving, parts };
  }

  part(part, link) {
    const mesh = new THREE.Mesh(UNIT[part.kind] ?? new THREE.BufferGeometry(), paint(part.colour));
    new THREE.Matrix4().fromArray(part.origin).decompose(mesh.position, mesh.quaternion, mesh.scale);
    const wide = 2 * part.radius;
    mesh.scale.fromArray(part.size ?? part.scale ?? [wide, wide, part.length ?? wide]);
    mesh.userData.opacity = part.colour[3];
    link.add(mesh);
    if (part.kind === "mesh") {
      if (!this.meshes.has(part.number)) this.meshes.set(part.number, this.fetchMesh(part.number));
      this.meshes.get(part.number).then((geometry) => {
        mesh.geometry = geometry;
        if (!this.steered) this.aim();
        this.redraw();
      });
    }
    return mesh;
  }

  async fetchMesh(number) {
    const geometry = new THREE.BufferGeometry();
    const answer = await fetch(`mesh/${number}`);
    if (answer.ok) {
      geometry.setAttribute("position", new THREE.BufferAttribute(new Float32Array(await answer.arrayBuffer()), 3));
      geometry.computeVertexNormals();
    } else this.complain(await answer.text());
    return geometry;
  }

  pose({ arms, base: [x, y, yaw] }) {
    this.arms.forEach(({ moving, parts }, index) => {
      const positions = new Map(Object.entries(arms[index]));
      for (const { link, axis, slides, leader, multiplier, offset, home, measured } of moving) {
        const position = multiplier * (positions.get(leader) ?? home) + offset;
        if (slides) link.position.copy(axis).multiplyScalar(position);
        else link.quaternion.setFromAxisAngle(axis, position);
        link.userData.unknown = measured && !positions.has(leader);
      }
      parts.forEach((part) => this.fade(part));
    });
    const travel = new THREE.Vector3(x, y, 0).sub(this.base.position); // the camera goes along
    [this.base.position, this.camera.position, this.controls.target].forEach((point) => point.add(travel));
    this.base.rotation.z = yaw;
    if (!this.steered && !(this.posed && this.isAllInView())) this.aim();
    this.posed ||= Object.keys(arms[0]).length > 0;
    this.redraw();
  }

  fade(part) {
    let unknown = false;
    part.traverseAncestors((above) => (unknown ||= above.userData.unknown));
    const opacity = part.userData.opacity * (unknown ? DOUBT : 1);
    if (part.material.opacity === opacity) return;
    Object.assign(part.material, { opacity, transparent: opacity < 1, depthWrite: opacity >= 1, needsUpdate: true });
  }

  replace(layer, things, make) {
    for (const old of this.layers.get(layer) ?? []) {
      old.removeFromParent();
      old.traverse((each) => [each.material, each.isPoints && each.geometry].forEach((part) => part?.dispose?.()));
    }
    const placed = things.filter(({ frame }) => this.frames.has(frame));
    const made = placed.map(make);
    placed.forEach(({ frame }, index) => this.frames.get(frame).add(made[index]));
    this.layers.set(layer, made);
    this.labels.render(this.world, this.camera); // or they would blink while frames are slow
    this.redraw();
  }

  aim() {
    const bounds = this.boundsOf(this.arms.flatMap(({ parts }) => parts)).expandByPoint(this.base.position);
    const reach = this.lookAt(bounds, 0.9, SMALLEST);
    this.steered = false;
    this.level = bounds.min.z;
    if (this.floor && reach < 1.5 * this.reach) return;
    [this.reach, this.cell] = [reach, 10 ** Math.floor(Math.log10(reach))];
    Object.assign(this.camera, { near: reach / 50, far: reach * 500 }).updateProjectionMatrix();
    this.floor?.removeFromParent().geometry.dispose();
    this.floor = floorOf(this.cell, Math.ceil((3 * reach) / this.cell));
    this.world.add(this.floor);
  }

  // On what the robot believes, and on its tool: the part that is furthest down the URDF's tree.
  closeUp() {
    const depth = (part) => (part.parent ? 1 + depth(part.parent) : 0);
    const tool = this.arms[0].parts.toSorted((one, other) => depth(other) - depth(one)).slice(0, 1);
    this.lookAt(this.boundsOf([...tool, ...[...this.layers.values()].flat()]), 1.3, this.reach / 12);
    this.steered = true;
  }

  isAllInView() {
    this.camera.updateMatrixWorld();
    const places = this.arms.flatMap(({ parts }) => parts.map((part) => part.getWorldPosition(new THREE.Vector3())));
    return places.map((place) => place.project(this.camera)).every(({ x, y }) => Math.max(x * x, y * y) < 1);
  }

  boundsOf(things) {
    this.world.updateMatrixWorld();
    return things.reduce((bounds, thing) => bounds.expandByObject(thing), new THREE.Box3());
  }

  lookAt(bounds, margin, least) {
    const { center, radius } = bounds.getBoundingSphere(new THREE.Sphere());
    const reach = Math.max(radius, least);
    const narrower = Math.tan(THREE.MathUtils.degToRad(this.camera.fov / 2)) * Math.min(1, this.camera.aspect);
    const toward = EYE.clone().applyQuaternion(this.base.quaternion);
    this.controls.target.copy(center);
    this.camera.position.copy(center).addScaledVector(toward, (margin * reach) / narrower);
    this.controls.update();
    this.redraw();
    return reach;
  }

  resize() {
    const { clientWidth: width, clientHeight: height } = this.host;
    if (!width || !height) return;
    this.camera.aspect = width / height;
    this.camera.updateProjectionMatrix();
    [this.renderer, this.labels].forEach((each) => each.setSize(width, height));
    if (!this.steered) this.aim();
    this.redraw();
  }

  async redraw() {
    this.changed = true;
    if (this.drawing) return;
    this.drawing = true;
    while (this.changed) {
      await new Promise(requestAnimationFrame);
      this.changed = false;
      const began = performance.now();
      for (const axis of "xy") this.floor.position[axis] = Math.round(this.base.position[axis] / this.cell) * this.cell;
      this.floor.position.z = this.level;
      [this.renderer, this.labels].forEach((each) => each.render(this.world, this.camera));
      await this.finished();
      const took = performance.now() - began;
      if (took > SLOW_FRAME) await new Promise((done) => setTimeout(done, Math.min(4 * took, 2000)));
    }
    this.drawing = false;
  }

  async finished() {
    const gl = this.renderer.getContext();
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    while (fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED) {
      await new Promise((done) => setTimeout(done, 4));
    }
    gl.deleteSync(fence);
  }
}

export default {
  template: `
    <div>
      <div ref="host" class="canvas" tabindex="0" role="img" aria-label="Drag or use Shift and the arrow keys to turn the view"></div>
      <div class="aims buttons" v-if="view">
        <button type="button" @click="view.aim()">Whole robot</button>
        <button type="button" @click="view.closeUp()">Close up</button>
      </div>
      <p class="scene-note" v-if="problems.length" :title="problems.join('\\n')">
        {{ problems[0] }}<template v-if="problems.length > 1"> (and {{ problems.length - 1 }} more)</template>
      </p>
    </div>`,
  props: { arms: Array },
  data: () => ({ problems: [], view: null }),
  mounted() {
    try {
      this.view = Vue.markRaw(new View(this.$refs.host, Vue.toRaw(this.arms), (problem) => this.problems.push(problem)));
    } catch (error) {
      this.problems.push(`This browser cannot draw in 3D: ${error.message}`);
    }
  },
  methods: {
    pose(pose) {
      this.view?.pose(pose);
    },
    draw(shapes, layer) {
      this.view?.replace(`shapes of ${layer}`, shapes, shapeOf);
    },
    scatter(clouds, layer) {
      this.view?.replace(`clouds of ${layer}`, clouds, cloudOf);
    },
  },
};

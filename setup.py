"""Installs gripstack with pip, or as an ament_python package with colcon."""

from pathlib import Path

from setuptools import find_packages, setup

# The ROS wheels exist for this platform alone. Elsewhere, source a ROS 2 installation.
WHEELS = "; sys_platform == 'linux' and platform_machine == 'x86_64'"

# Only what was tested. MuJoCo's second number marks breaking changes, and the ROS wheels promise nothing.
SIM = ["mujoco>=4.2,<4.3", "pillow>=10.1", "imageio-ffmpeg>=0.5", "matplotlib>=3.7"]
ROS = [
    "ros-jazzy-rclpy[fastrtps]==7.1.6" + WHEELS,
    "ros-jazzy-common-interfaces==5.3.6" + WHEELS,
    "ros-wheels-bootstrapper==0.1.2" + WHEELS,
]
# Its 3D view uses the three.js that NiceGUI bundles, under a name that NiceGUI does not promise.
CONSOLE = ["nicegui>=4.2,<4.3"]
COMPILER = ["ziglang>=0.13"]
DATA = ["pyarrow>=15"]
CLUSTER = ["distributed>=2024.8"]


def files(folder: str) -> list[str]:
    """Every file under one of the repository's data folders."""
    return sorted(str(path) for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".pyc")


setup(
    name="gripstack",
    version="0.1.0",
    description="A ROS 2 control stack for robots made of Arduino boards and unusual grippers",
    license="MIT",
    python_requires=">=3.10",  # for a robot's computer; MuJoCo needs 3.11, and the ROS wheels end at 3.14
    package_dir={"": "src"},
    packages=find_packages("src"),
    # src/gripstack/share links to these folders, so a checkout and a wheel look the same.
    package_data={
        "gripstack": [
            "py.typed",
            "console/browser/*",
            "*/panel.css",
            "sim/gazebo/*.cpp",
            "sim/gazebo/*.h",
            *(f"share/{file}" for folder in ("config", "firmware", "urdf") for file in files(folder)),
        ]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/gripstack"]),
        ("share/gripstack", ["package.xml"]),
        ("share/gripstack/config", files("config")),
        ("share/gripstack/launch", files("launch")),
        ("share/gripstack/urdf", files("urdf")),
        # Where `ros2 run` looks. As console scripts, pip would put them on the PATH, over iproute2's `bridge`.
        ("lib/gripstack", files("scripts")),
    ],
    install_requires=[
        "cobs>=1.2",
        "mcap>=1.6",
        "numpy>=1.26",
        "platformdirs>=2.5",
        "pycollada>=0.8",
        "pydantic>=2.5",
        "pyserial>=3.5",
        "PyYAML>=6",
        "rich>=13",
        "rosbags>=0.11",
        "scipy>=1.11",
        "trimesh>=4.6",
        "typer>=0.16",
        "xacro>=2.0",
        "zstandard>=0.22",
    ],
    extras_require={
        "plot": ["matplotlib>=3.7"],
        "sim": SIM,
        "ros": ROS,
        "compiler": COMPILER,
        "console": CONSOLE,
        "data": DATA,
        "cluster": CLUSTER,
        "demo": SIM + ROS + COMPILER + CONSOLE + DATA,
        "test": [
            *DATA,
            *CLUSTER,
            "pandas>=2",
            "pytest>=8",
            "pytest-xdist>=3",
            "hypothesis>=6",
            "playwright>=1.45",
            "ruff",
            "mypy",
            "import-linter",
            "types-PyYAML",
            "types-pyserial",
        ],
    },
    entry_points={
        "console_scripts": ["gripstack = gripstack.__main__:main"],
        "gripstack.plugins": [
            f"{rig} = gripstack.{rig}.plugin:PLUGIN" for rig in ("hand", "vacuum", "terrain", "puppet")
        ],
    },
)

"""One motion, saved in the ways that people save it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from assistant import BadInput
from tests.worlds import SHARED, needs_shared
from tools.cell.teaching import replay_errors
from tools.geometry.pose import pose
from tools.motion.recordings import read_recording
from tools.skills.lessons import fit_closely

T = np.linspace(0, 3, 61)
XYZ = np.c_[0.4 + 0.1 * T, 0.1 * np.sin(T), 0.2 + 0.02 * T**2]
TURNS = Rotation.from_euler("xyz", np.c_[2.6 + 0.4 * T, 0.2 * T, 0.5 - 0.3 * T])  # its roll passes half a turn
XYZW = TURNS.as_quat() * np.where(np.arange(61) % 5, 1, -1)[:, None]
WXYZ = np.roll(XYZW, 1, axis=1)
ROS = "%time,field.header.seq,field.header.stamp,field.header.frame_id," + ",".join(
    [*(f"field.pose.position.{axis}" for axis in "xyz"), *(f"field.pose.orientation.{axis}" for axis in "xyzw")]
)


def text(*columns, header=None, separator=",", end="\n"):
    rows = [separator.join(map(repr, row)) for row in np.column_stack(columns).tolist()]
    return end.join([*filter(None, [header]), *rows]) + end


def read(tmp_path, contents, **options):
    (path := tmp_path / "demo.csv").write_bytes(contents.encode())
    return read_recording(path, **options)


SAVED = {
    "bare": text(T, XYZ, XYZW),
    "tum": text(1.7e9 + T, XYZ, XYZW, header="# made on Monday\n# timestamp tx ty tz qx qy qz qw", separator=" "),
    "excel": "\ufeff" + text(T, XYZ, XYZW, header="T;X;Y;Z;QX;QY;QZ;QW", separator=";", end="\r\n").replace(".", ","),
    "tsv, w first": text(T, XYZ, WXYZ, header="time\tx\ty\tz\tqw\tqx\tqy\tqz", separator="\t"),
    "columns in any order": text(XYZW, T, XYZ, header='"qx","qy","qz","qw","t","x","y","z"'),
    "an index column": text(np.arange(61), T, XYZ, XYZW, header=",t,x,y,z,qx,qy,qz,qw"),
    "units in the header": text(
        1000 * T, 1000 * XYZ, TURNS.as_euler("xyz", degrees=True), header="t (ms),x (mm),y (mm),z (mm),roll,pitch,yaw"
    ),
    "euler, no header": text(T, XYZ, TURNS.as_euler("xyz")),
    "rotation vectors, no header": text(T, XYZ, TURNS.as_rotvec(), separator="   "),
    "repeated rows": text(*(np.repeat(each, 2, axis=0) for each in (T, XYZ, XYZW))),
    "a comment of eight words": text(T, XYZ, XYZW, header="# one two three four five six seven eight", separator=" "),
    "pandas with no names": text(np.arange(61), T, XYZ, XYZW, header=",0,1,2,3,4,5,6,7"),
    "a labelled comment": text(T, XYZ, WXYZ, header="# columns: t x y z qw qx qy qz", separator=" "),
    "a row of units": text(T, 100 * XYZ, XYZW, header="time_sec,x,y,z,qx,qy,qz,qw\ns,cm,cm,cm,-,-,-,-"),
    "units in a comment": text(T, 100 * XYZ, XYZW, header="# units: cm"),
    "euroc": text(
        1e9 * T,
        XYZ,
        WXYZ,
        header="#timestamp [ns],p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []",
    ),
    "rtde": text(
        T,
        XYZ,
        TURNS.as_rotvec(),
        header="timestamp " + " ".join(f"actual_TCP_pose_{i}" for i in range(6)),
        separator=" ",
    ),
    "separators at the ends": text(T, XYZ, XYZW, end=",\n"),
    "rostopic": "\n".join(
        [ROS]
        + [
            f"{(stamp := 1_700_000_000 * 10**9 + round(t * 1e9))},{i},{stamp},base,{','.join(map(str, row))}"
            for i, (t, row) in enumerate(zip(T, np.c_[XYZ, XYZW], strict=True))
        ]
    ),
}


@pytest.mark.parametrize("style", SAVED)
def test_every_style_gives_the_same_motion(tmp_path, style):
    shown = read(tmp_path, SAVED[style]).trajectory
    np.testing.assert_allclose(shown.times - shown.times[0], T, atol=1e-5)
    np.testing.assert_allclose(shown.poses()[:, :3], np.concatenate([TURNS.as_matrix(), XYZ[..., None]], 2), atol=1e-6)


def test_an_array_of_takes_needs_its_units_and_order(tmp_path):
    np.save(path := tmp_path / "takes.npy", [np.c_[0 * XYZ, WXYZ], np.c_[100 * XYZ, WXYZ]])
    with pytest.raises(BadInput, match="--units"):
        read_recording(path, take=2)
    recording = read_recording(path, "cm", "wxyz", take=2)
    np.testing.assert_allclose(recording.trajectory.positions, XYZ)
    assert (Rotation.from_quat(recording.trajectory.xyzw).inv() * TURNS).magnitude().max() < 1e-9
    assert recording.conventions["take"] == "take 2 of 2" and "no clock" in recording.conventions["time"]


def test_arrays_of_matrices_or_of_fields(tmp_path):
    fields = np.zeros(61, [("t", float), ("pos", float, 3), ("quat", float, 4)])
    fields["t"], fields["pos"], fields["quat"] = T, XYZ, XYZW
    for array in (pose(XYZ, TURNS.as_matrix()), fields):
        np.save(path := tmp_path / "demo.npy", array)
        np.testing.assert_allclose(read_recording(path).trajectory.poses(), pose(XYZ, TURNS.as_matrix()), atol=1e-9)


def test_a_pickle_is_never_opened(tmp_path):
    np.save(path := tmp_path / "objects.npy", np.array([{}, {}]), allow_pickle=True)
    with pytest.raises(BadInput, match="not a plain"):
        read_recording(path)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (text(T, np.where(T[:, None] == 1, np.nan, XYZ), XYZW, header="t,x,y,z,qx,qy,qz,qw"), "row 22 has a NaN"),
        (text(np.where(T == 1, 0.5, T), XYZ, XYZW), "backwards at row 21"),
        (text(T, XYZ, XYZW) + "3.1,0.7\n", "row 62 has 2 columns"),
        (text(T, XYZ, XYZW * (T[:, None] != 1)), "row 21 has a quaternion"),
        (text(T, XYZ, np.c_[0.3 * T, 0.2 * T, 0.5 * T]), "--orientation"),
        (text(T, 0 * XYZ), "nothing moves"),
        (text(T, XYZ, XYZW).replace("0.05,", "#DIV/0!,", 1), "row 2 has a NaN"),
        (text(T, XYZ, XYZ, header="t,x,y,z,phi,theta,psi"), "column 'phi'"),
        ("hello\n", "no rows"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_fault_is_named(tmp_path, contents, cause):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, contents)


@given(st.integers(0, 400), st.text('0123456789.,;\t -\n#"exnaqw', max_size=12))
def test_a_mangled_file_is_read_or_refused(tmp_path_factory, at, noise):
    saved = SAVED["tsv, w first"]
    try:
        shown = read(tmp_path_factory.mktemp("fuzz"), saved[:at] + noise + saved[at + 3 :]).trajectory
    except BadInput as error:
        assert str(error).startswith("demo.csv: ")
    else:
        assert np.isfinite(shown.poses()).all() and np.all(np.diff(shown.times) > 0)


@needs_shared
@pytest.mark.parametrize(
    ("name", "options", "mm", "degrees"),
    [
        ("kettle_pour.csv", (), 3, 1),
        ("beer_pour.txt", (), 3, 1),
        ("rotvec_no_time.dat", (), 3, 1),
        ("pour_uneven_clock.csv", (), 20, 3),
        ("euler_with_header.csv", ("mm",), 3, 2),
        ("panda_pour_cm_wxyz.npy", ("cm", "wxyz"), 3, 1),
    ],
)
def test_other_peoples_recordings_are_learned(name, options, mm, degrees):
    shown = read_recording(SHARED / "demos" / name, *options).trajectory
    gaps, angles = replay_errors(shown, fit_closely(shown).at(shown.times, shown.poses()[0]))
    assert np.sqrt(np.mean(gaps**2)) < mm / 1000 and np.sqrt(np.mean(angles**2)) < np.radians(degrees)

"""``kernelpick detect``, on small dumps written here."""

import json
import textwrap

import pytest

from command import csv_rows, run
from kernelpick.targets import host, resolve_target

V8 = "fp asimd evtstrm crc32 cpuid"
V8_2 = f"{V8} fphp asimdhp asimdrdm asimddp"
V9 = f"{V8_2} sve asimdfhm sve2 sveaes svei8mm svebf16 i8mm bf16"
V9_FEATURES = "neon+fp16+fhm+dot+bf16+i8mm+sve+svebf16+svei8mm+sve2"
ARM32 = "half thumb fastmult vfp edsp neon vfpv3"


def cpuinfo(flags, *cores):
    """Each core is (implementer, part, variant)."""
    return "".join(
        f"processor\t: {number}\nBogoMIPS\t: 48.00\nFeatures\t: {flags}\n"
        f"CPU implementer\t: {implementer:#04x}\nCPU architecture: 8\n"
        f"CPU variant\t: {variant:#x}\nCPU part\t: {part:#05x}\nCPU revision\t: 0\n\n"
        for number, (implementer, part, variant) in enumerate(cores)
    )


A55, A76 = (0x41, 0xD05, 2), (0x41, 0xD0B, 4)
BIG_LITTLE = cpuinfo(V8_2, A55, A55, A55, A76)
LSCPU = f"""\
Architecture:            aarch64
  CPU op-mode(s):        32-bit, 64-bit
CPU(s):                  4
  On-line CPU(s) list:   0-3
Vendor ID:               ARM
  BIOS Vendor ID:        Acme
  Model name:            Cortex-A55
    BIOS Model name:     Board
    Thread(s) per core:  1
    Core(s) per socket:  3
    Socket(s):           1
    Stepping:            r2p0
    Flags:               fp asimd evtstrm crc32 cpuid fphp asimdhp asimdrdm asimd
                         dp
  Model name:            Cortex-A76
    Core(s) per cluster: 1
    Socket(s):           -
    Cluster(s):          1
    Stepping:            r4p0
    Flags:               {V8_2}
Caches (sum of all):
  NUMA node0 CPU(s):     0-3
"""


def detect(text, *options):
    result = run("detect", "-", "--format", "json", *options, stdin=text)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_the_table_has_a_row_for_each_cluster():
    assert run("detect", "-", stdin=BIG_LITTLE).stdout == (
        "name        target      count  features       sve_bits  acl_model\n"
        "cortex-a55  cortex-a55  3      neon+fp16+dot  0         a55r1\n"
        "cortex-a76  cortex-a76  1      neon+fp16+dot  0         generic_fp16_dot\n"
    )


@pytest.mark.parametrize(
    ("flags", "core", "target", "model", "note"),
    [
        (V9, (0x41, 0xD46, 1), "cortex-a510", "a510", ""),
        (V8_2, (0x41, 0xD40, 1), "neoverse-v1+nofhm+nobf16+noi8mm+nosve", "v1", ""),
        (V8_2, (0x41, 0xD05, 0), "cortex-a55+model-a55r0", "a55r0", ""),
        (V8_2, (0x51, 0x805, 0), "cortex-a55", "a55r1", ""),
        (V8, (0x41, 0xD08, 0), "cortex-a72", "generic", "unknown to ACL"),
        (V8_2, (0x51, 0x802, 6), "cpu+neon+fp16+dot", "generic", "unknown to ACL"),
        (f"{V8_2} asimdfhm", (0x61, 0x024, 2), "apple-m1", "generic", "unknown to ACL"),
        (V9, (0x41, 0xD81, 0), "cortex-a720", "generic", "unknown to ACL"),
        (V9, (0x6D, 0xD49, 0), "neoverse-n2", "generic", "unknown to ACL"),
        (f"{V9} sme sme2", (0x41, 0xD8C, 0), "c1-ultra", "generic", "the SME width"),
        (V8, (0x99, 0x123, 0), "cpu+neon", "generic", "unknown to ACL"),
        (V9, (0x41, 0xDFF, 0), f"cpu+{V9_FEATURES}", "generic", "such as +sve128"),
        (f"{V8} sve2", (0x41, 0xD03, 0), "cpu+neon+sve2+model-a53", "a53", ""),
        (f"{V8} fphp", (0x48, 0xD40, 1), "cortex-a76+nodot", "generic_fp16_dot", "assumes dot"),
        (f"{V8} sme", (0x61, 0x050, 0), "cpu+neon+sme", "generic", "the SME width"),
        (ARM32, (0x41, 0xD03, 0), "cortex-a53", "a53", "32-bit"),
    ],
)
def test_a_target_carries_the_dumps_features(flags, core, target, model, note):
    (row,) = detect(cpuinfo(flags, core))
    assert (row["target"], row["acl_model"]) == (target, model)
    assert row["known_to_acl"] == (model != "generic")
    assert note in row["notes"] and bool(note) == bool(row["notes"])
    cpu = resolve_target(row["target"], {})
    assert (cpu.features, cpu.cpu_model) == (set(row["features"].split("+")), model)
    assert row["sve_bits"] == ("unknown" if cpu.sve_bits is None else cpu.sve_bits)


def test_an_older_release_sees_the_same_dump_in_its_own_way():
    text = cpuinfo(f"{V9} sme", (0x41, 0xD80, 0)) + "Device Name  Mali-G710\nDevice Name  Mali-TODX"
    core, gpu, lacking = detect(text, "--release", "21.11")
    assert (core["acl_model"], gpu["target"], lacking["target"]) == ("generic", "mali-g71+dot8", "")
    assert "assumes sme2" in core["notes"] and "mali-todx, whose rules" in lacking["notes"]


def test_a_32_bit_core_gets_no_target():
    (row,) = detect(cpuinfo(ARM32, (0x41, 0xC07, 0)))
    assert (row["name"], row["target"]) == ("cortex-a7", "")
    assert "64-bit" in row["notes"]


def test_an_old_kernel_describes_its_processors_once():
    (row,) = detect("Processor: AArch64\nprocessor: 0\nprocessor: 1\n" + cpuinfo(V8_2, A76))
    assert (row["target"], row["count"]) == ("cortex-a76", 3)


FORMS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "prompts": lambda text: f"\x1b[32mme@board\x1b[0m:~$ cat /proc/cpuinfo\n{text}me@board:~$ ",
    "indented": lambda text: textwrap.indent(text.expandtabs(), "    "),
    "quoted": lambda text: textwrap.indent(text, "> "),
    "no-break-spaces": lambda text: text.expandtabs().replace(" ", "\xa0"),
    "no-blank-lines": lambda text: text.replace("\n\n", "\n"),
    "joined-lines": lambda text: text.replace("48.00\n", "48.00      "),
    "wrapped-in-a-word": lambda text: text.replace("asimddp", "asim\nddp"),
    "wrapped-at-a-space": lambda text: text.replace(" asimddp", "\nasimddp"),
    "upper-case": str.upper,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("text", [BIG_LITTLE, LSCPU], ids=["cpuinfo", "lscpu"])
def test_pasted_and_saved_dumps_read_the_same(text, form):
    assert detect(FORMS[form](text).encode()) == detect(BIG_LITTLE)


def test_a_break_inside_a_flag_does_not_make_two_features():
    (row,) = detect(cpuinfo(f"{V8} sve sve\ni8mm", (0x41, 0xD81, 0)))
    assert row["features"] == "neon+sve+svei8mm"


def test_lscpu_may_not_name_the_core():
    (row,) = detect(f"Architecture: aarch64\nCPU(s): 8\nVendor ID: Apple\n  Flags: {V8_2}")
    assert (row["target"], row["count"]) == ("cpu+neon+fp16+dot", 8)
    assert "/proc/cpuinfo would tell" in row["notes"]


FLAT = f"""\
Architecture:        aarch64
CPU(s):              8
Core(s) per socket:  4
Socket(s):           2
Vendor ID:           ARM
Model name:          Cortex-A55
Stepping:            r2p0
Flags:               {V8_2}
"""


@pytest.mark.parametrize("form", FORMS)
def test_the_old_flat_lscpu_may_hide_cores(form):
    (row,) = detect(FORMS[form](FLAT).encode())
    assert (row["target"], row["count"]) == ("cortex-a55", "unknown")
    assert "one kind of core only" in row["notes"] and "/proc/cpuinfo" in row["notes"]


def test_a_newer_lscpu_hides_none_whether_indented_or_piped():
    (row,) = detect(FLAT.replace("Model name", "  Model name"))
    assert (row["count"], row["notes"]) == (8, "")
    assert detect("\n".join(map(str.strip, LSCPU.splitlines()))) == detect(LSCPU)


USUAL = "cl_khr_icd cl_khr_fp16 cl_khr_image2d_from_buffer cl_arm_integer_dot_product_int8"


def clinfo(device, extensions):
    return (
        f"  Platform Name        ARM Platform\n  Platform Extensions  cl_arm_matrix_multiply\n"
        f"  Device Name          {device}\n  Device Vendor        ARM\n"
        f"  Device Extensions    {extensions}\n\nNULL platform behavior\n"
        f"  clGetPlatformInfo(NULL, CL_PLATFORM_NAME, ...)  ARM Platform\n"
        f"    Device Name        {device}\n"
    )


@pytest.mark.parametrize(
    ("device", "extensions", "target", "unsettled"),
    [
        ("Mali-LODX r0p0", USUAL, "mali-5thgen+nommul", ""),
        ("Mali-LODX r0p0", f"{USUAL} cl_arm_matrix_multiply", "mali-5thgen", ""),
        ("Mali-G715", USUAL, "mali-g715+nommul", ""),
        ("Mali-T880", "cl_khr_fp16 cl_khr_image2d_from_buffer", "mali-midgard+images", ""),
        ("Mali-T860", "cl_khr_fp16", "mali-midgard", ""),
        ("Mali-G76", "cl_khr_icd", "mali-g76+nofp16+noimages", ""),
        ("Mali-G999", USUAL, "mali-5thgen+nommul", ""),
        ("Mali-G999", f"{USUAL} cl_arm_matrix_multiply", "mali-5thgen", "+fp16acc"),
        ("Mali-G999", "cl_khr_fp16 ... cl_arm_core_id", "mali-5thgen", "+dot8, +images, +mmul"),
        ("Mali-G715", "", "mali-g715", ""),
        ("Mali-G715", USUAL.replace("from_", "fr\nom_"), "mali-g715+nommul", ""),
        ("Mali-G715", USUAL.replace(" ", "  0x400000 (1.0.0)\n   "), "mali-g715+nommul", ""),
    ],
)
def test_a_gpus_switches_come_from_its_extensions(device, extensions, target, unsettled):
    (row,) = detect(clinfo(device, extensions))
    assert row["target"] == target
    assert (f"does not settle {unsettled}" in row["notes"]) is bool(unsettled)


def test_each_device_has_its_own_extensions():
    raw = "[ARM/{0}]  CL_DEVICE_NAME  Mali-G610\n[ARM/{0}]  CL_DEVICE_EXTENSIONS  {1}\n"
    found = detect(raw.format(0, "cl_khr_fp16") + raw.format(1, USUAL))
    assert [row["target"] for row in found] == ["mali-g610+nodot8+noimages", "mali-g610"]


@pytest.mark.parametrize(
    ("text", "target", "known"),
    [
        ("  Device Name     Mali-G610 r0p0\n    Device Name  Mali-G610 r0p0\n", "mali-g610", 1),
        ("Platform #0: ARM Platform\n `-- Device #0: Mali-G52 r1p0\n", "mali-g52", 1),
        ("[ARM/0]   CL_DEVICE_NAME     Mali-G76\n", "mali-g76", 1),
        ("  Device Name     Mali-LODX r0p0\n", "mali-5thgen+nommul", 0),
        ("  Device Name     Mali-T860\n", "mali-midgard+images", 0),
    ],
    ids=["full", "list", "raw", "unknown", "unknown-midgard"],
)
def test_clinfo(text, target, known):
    (row,) = detect(text)
    assert (row["kind"], row["target"], row["known_to_acl"]) == ("gpu", target, known)
    bare = target.partition("+")[0]
    assert row["notes"] == ("" if known else f"unknown to ACL, which takes it for {bare}")


def test_one_text_may_hold_cores_and_gpus():
    found = detect(f"{BIG_LITTLE}$ clinfo -l\n `-- Device #0: Mali-G610\n")
    assert [row["target"] for row in found] == ["cortex-a55", "cortex-a76", "mali-g610"]


@pytest.mark.parametrize(
    "text", ["processor: 0\nvendor_id: GenuineIntel\nflags: fpu sse\n", "Architecture: x86_64\n"]
)
def test_a_dump_that_is_not_arm_says_so(text):
    result = run("detect", "-", stdin=text)
    assert result.exit_code == 0
    assert "not an Arm CPU" in result.stdout and "--target" in result.stdout


def test_this_machine(monkeypatch, tmp_path):
    (tmp_path / "cpuinfo").write_text(BIG_LITTLE)
    (tmp_path / "clinfo").write_text("#!/bin/sh\necho ' `-- Device #0: Mali-G610 r0p0'\n")
    (tmp_path / "clinfo").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(host, "CPUINFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(host.platform, "machine", lambda: "aarch64")
    table = csv_rows("detect")
    assert [row["target"] for row in table] == ["cortex-a55", "cortex-a76", "mali-g610"]
    monkeypatch.setattr(host.platform, "machine", lambda: "x86_64")
    assert run("detect").stdout.startswith("x86_64: not an Arm CPU")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no Arm CPU and no GPU"),
        ("hello\n", "names no Arm CPU and no GPU"),
        (BIG_LITTLE.replace("0xd0b", "big"), "line 34: cpu part must be 0x and 3"),
        (BIG_LITTLE[: BIG_LITTLE.rindex("CPU part")], "line 30: this processor has no `CPU part`"),
        ("Architecture: aarch64\nModel name: Cortex-A55\n", "`Flags` line is missing"),
        ("x" * (4 * 2**20 + 1), "too large"),
    ],
    ids=["empty", "other-text", "bad-number", "cut-short", "no-flags", "too-large"],
)
def test_bad_dumps(text, message):
    result = run("detect", "-", stdin=text)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_dump_that_powershell_saved_reads_the_same():
    assert detect(BIG_LITTLE.replace("\n", "\r\n").encode("utf-16")) == detect(BIG_LITTLE)


def test_a_dumps_text_stays_text():
    text = "Device Name  =cmd()\x07\x1b]0;title\n"
    assert "=cmd()\\x07\\x1b]0;title" in run("detect", "-", stdin=text).stdout
    assert "gpu,'=cmd()" in run("detect", "-", "--format", "csv", stdin=text).stdout

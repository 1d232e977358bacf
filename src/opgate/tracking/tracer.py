"""Runs a command, and logs every path that it and its descendants touch. For Linux only.

A seccomp filter stops each system call that names a path until this process has noted it; see
seccomp_unotify(2). That also sees static programs, emulators, and paths that do not exist. The
tracer is the command's parent, because many systems let only an ancestor read a process's memory.

Its arguments are two descriptors: one to read the command and its environment from, and the log.
It exits with the command's status, or with 128 plus the signal that ended the command.

Every worker waits for this file to load, so it imports little, and nothing of opgate's.
"""

import _thread
import ctypes
import fcntl
import marshal
import os
import select
import signal
import stat
import struct
import sys

Stamp = tuple[int, ...] | str | None

# By machine: its AUDIT_ARCH, and the number of seccomp(2).
MACHINES = {"x86_64": (0xC000003E, 317), "aarch64": (0xC00000B7, 277)}
# Numbers on those two machines, the kind of event, and which arguments hold a folder and a path.
_CALLS: list[tuple[int, int | None, str, int | None, int]] = [
    (2, None, "open", None, 0),
    (257, 56, "open", 0, 1),  # openat
    (437, 437, "openat2", 0, 1),
    (59, 221, "run", None, 0),  # execve
    (322, 281, "run", 0, 1),  # execveat
    (4, None, "look", None, 0),  # stat
    (6, None, "look", None, 0),  # lstat
    (21, None, "look", None, 0),  # access
    (262, 79, "look", 0, 1),  # newfstatat
    (332, 291, "look", 0, 1),  # statx
    (269, 48, "look", 0, 1),  # faccessat
    (439, 439, "look", 0, 1),  # faccessat2
    (89, None, "link", None, 0),  # readlink
    (267, 78, "link", 0, 1),  # readlinkat
    (78, None, "list", 0, 0),  # getdents
    (217, 61, "list", 0, 0),  # getdents64
    (85, None, "make", None, 0),  # creat
    (83, None, "make", None, 0),  # mkdir
    (258, 34, "make", 0, 1),  # mkdirat
    (82, None, "make", None, 1),  # rename
    (264, 38, "make", 2, 3),  # renameat
    (316, 276, "make", 2, 3),  # renameat2
    (86, None, "make", None, 1),  # link
    (265, 37, "make", 2, 3),  # linkat
    (88, None, "make", None, 1),  # symlink
    (266, 36, "make", 1, 2),  # symlinkat
    (87, None, "change", None, 0),  # unlink
    (263, 35, "change", 0, 1),  # unlinkat
    (42, 203, "connect", None, 1),
]
_OPENS_OF_32_BIT_PROGRAMS = (5, 295, 322)
_FLAGS_OF_STAT = ((262, 79, 3), (332, 291, 2))  # where AT_EMPTY_PATH makes either an fstat

# From linux/seccomp.h, linux/filter.h and linux/fcntl.h.
_ALLOW, _NOTIFY, _CONTINUE = 0x7FFF0000, 0x7FC00000, 1
_SPEC_ALLOW, _NEW_LISTENER, _WAIT_KILLABLE = 4, 8, 32
_RECEIVE, _SEND, _SET_FLAGS, _SYNC_WAKE_UP = 0xC0502100, 0xC0182101, 0x40082104, 1
_LOAD, _IF_EQUAL, _IF_SET, _RETURN = 0x20, 0x15, 0x45, 0x06
_NO_NEW_PRIVS, _CHILD_SUBREAPER, _AT_FDCWD, _AT_EMPTY_PATH = 38, 36, -100, 0x1000
_NOTICE, _RESPONSE = struct.Struct("=QIIiIQ6Q"), struct.Struct("=QqiI")
_REMEMBERED = 64  # processes
_NOT_FILES = (b"/proc/", b"/sys/", b"/dev/fd/", b"/dev/std")


def stamp(path: str | bytes) -> Stamp:
    """What changes whenever a file does; or "folder", "special", or None if nothing is there."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    if stat.S_ISREG(found.st_mode):
        return found.st_ino, found.st_size, found.st_ctime_ns
    return "folder" if stat.S_ISDIR(found.st_mode) else "special"


class Tracer:
    def __init__(self, log: int) -> None:
        machine = os.uname().machine
        self.arch, self.seccomp = MACHINES[machine]
        self.column = list(MACHINES).index(machine)
        self.calls = {row[self.column]: row[2:] for row in _CALLS if row[self.column] is not None}
        self.libc = ctypes.CDLL(None, use_errno=True)
        self.log, self.seen = log, set[tuple[str, bytes, bytes]]()
        self.listener, self.child = -1, 0
        self.processes: dict[int, tuple[bytes, bytes, int]] = {}

    def program(self) -> bytes:
        """The filter, in classic BPF."""
        allow, notify = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NOTIFY)
        foreign = [(_LOAD, 0, 0, 0)]
        for number in _OPENS_OF_32_BIT_PROGRAMS:
            foreign += [(_IF_EQUAL, 0, 1, number), notify]
        steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, len(foreign) + 1, 0, self.arch), *foreign, allow]
        steps.append((_LOAD, 0, 0, 0))
        for row in _FLAGS_OF_STAT:
            steps += [(_IF_EQUAL, 0, 4, row[self.column]), (_LOAD, 0, 0, 16 + 8 * row[2])]
            steps += [(_IF_SET, 0, 1, _AT_EMPTY_PATH), allow, notify]
        for call in self.calls:
            steps += [(_IF_EQUAL, 0, 1, call), notify]  # type: ignore[list-item]
        return b"".join(struct.pack("=HBBI", *step) for step in [*steps, allow])

    def install(self) -> None:
        """Put the filter on this thread, and so on what it forks."""
        try:
            os.close(os.pidfd_open(os.getpid()))  # which `serve` needs, and a sandbox may forbid
        except OSError:
            return
        code = self.program()
        held = ctypes.create_string_buffer(code, len(code))
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(held))
        for unprivileged in (False, True):
            if unprivileged:
                self.libc.prctl(_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
            for newer in (_WAIT_KILLABLE, 0):
                words = map(ctypes.c_long, (self.seccomp, 1, _NEW_LISTENER | _SPEC_ALLOW | newer))
                self.listener = self.libc.syscall(*words, program)
                if self.listener >= 0:
                    return

    def start(self, command: list[str], env: dict[str, str], started: _thread.LockType) -> None:
        try:
            self.install()
            self.child = os.fork()
            if not self.child:
                become(command, env)
        finally:
            started.release()

    def note(self, kind: str, path: bytes, program: bytes = b"", root: bytes = b"") -> None:
        if (kind, path, program) in self.seen:
            return
        self.seen.add((kind, path, program))
        found: Stamp | list[bytes] = None
        if kind == "list":
            found = os.listdir(root + path)
        elif kind == "link" and not os.path.islink(root + path):
            return
        elif kind != "blind":
            found = stamp(root + path)
        os.write(self.log, marshal.dumps((kind, path, found, program)))

    def inspect(self, pid: int, number: int, arch: int, args: list[int]) -> None:
        if arch != self.arch:
            return self.note("blind", b"it ran a 32-bit program")
        kind, folder, place = self.calls[number]
        process, program, memory = self.processes.get(pid) or self.meet(pid)
        if kind == "run":
            os.close(self.processes.pop(pid)[2])
        if kind == "list":
            path = os.readlink(process + b"fd/%d" % ctypes.c_int(args[0]).value)
        else:
            path = _read(process, None if kind == "run" else memory, args[place])
            if kind == "connect":
                if int.from_bytes(path[:2], sys.byteorder) in (2, 10):  # AF_INET, AF_INET6
                    self.note("connect", b"")
                return
            path = path[: path.find(0)]
        if kind == "openat2":
            kind = _opening(int.from_bytes(_read(process, memory, args[2])[:8], sys.byteorder))
        elif kind == "open":
            kind = _opening(args[place + 1])
        if path[:1] != b"/":
            descriptor = _AT_FDCWD if folder is None else ctypes.c_int(args[folder]).value
            base = b"cwd" if descriptor == _AT_FDCWD else b"fd/%d" % descriptor
            path = os.readlink(process + base) + b"/" + path
        if path[:1] == b"/" and not (path + b"/").startswith(_NOT_FILES):
            # Through `root`, a file that is another one in the process's own mounts gets
            # another stamp.
            self.note(kind, path, program, process + b"root")

    def meet(self, pid: int) -> tuple[bytes, bytes, int]:
        """A process's folder in /proc, its program, and a descriptor of its memory."""
        if len(self.processes) >= _REMEMBERED:
            os.close(self.processes.pop(next(iter(self.processes)))[2])
        process = b"/proc/%d/" % pid
        program = os.readlink(process + b"exe")
        self.note("open", program)  # the kernel itself opens a script's interpreter
        self.processes[pid] = process, program, os.open(process + b"mem", os.O_RDONLY)
        return self.processes[pid]

    def answer(self, noting: bool = True) -> None:
        notice = bytearray(_NOTICE.size)
        try:
            fcntl.ioctl(self.listener, _RECEIVE, notice)
        except OSError:  # the caller has died, or has had a signal
            return
        cookie, pid, _, number, arch, _, *args = _NOTICE.unpack(notice)
        try:
            if noting:
                self.inspect(pid, number, arch, args)
        except PermissionError:
            self.note("blind", b"it ran a program that may not be inspected")
        except (OSError, OverflowError):  # the caller has died, or its call is about to fail
            pass
        try:
            fcntl.ioctl(self.listener, _SEND, _RESPONSE.pack(cookie, 0, 0, _CONTINUE))
        except OSError:
            return

    def serve(self) -> int:
        """Answer until the command ends, and return its status."""
        waiting, ending = select.poll(), os.pidfd_open(self.child)
        for descriptor in (self.listener, ending):
            waiting.register(descriptor, select.POLLIN)
        while ending not in (ready := dict(waiting.poll())):
            if ready[self.listener] & select.POLLIN:
                self.answer()
        return os.waitstatus_to_exitcode(os.waitpid(self.child, 0)[1])

    def leave_successor(self) -> None:
        """A server that the command starts, such as sccache's, keeps the filter after we end.

        Its calls would then fail, so a process of ours answers them for as long as it lives.
        """
        ours, theirs = os.pipe()
        if os.fork():
            return
        os.setsid()
        os.chdir("/")
        os.close(theirs)
        os.read(ours, 1)
        waiting = select.poll()
        waiting.register(self.listener, select.POLLIN)
        while waiting.poll()[0][1] & select.POLLIN:
            self.answer(noting=False)
        os._exit(0)


def _read(process: bytes, memory: int | None, address: int) -> bytes:
    """Enough of a process's memory for a path. A descriptor gives nothing once its program ends."""
    if memory is not None and 0 in (found := os.pread(memory, 256, address)):
        return found
    with open(process + b"mem", "rb", buffering=0) as fresh:
        return os.pread(fresh.fileno(), 4096, address)


def _opening(flags: int) -> str:
    if flags & (os.O_TRUNC | os.O_EXCL):
        return "make"
    return {os.O_RDONLY: "open", os.O_WRONLY: "change"}.get(flags & os.O_ACCMODE, "update")


def become(command: list[str], env: dict[str, str]) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that is inherited
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, env)
    except OSError as error:
        os.write(2, os.fsencode(f"error: cannot run {command[0]}: {error.strerror}\n"))
    finally:
        os._exit(127)


def main(request: int, log: int) -> None:
    with os.fdopen(request, "rb") as stream:
        command, env = marshal.load(stream)
    os.set_inheritable(log, False)
    tracer, started = Tracer(log), _thread.allocate_lock()
    tracer.libc.prctl(_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    started.acquire()
    _thread.start_new_thread(tracer.start, (command, env, started))
    started.acquire()
    if not tracer.child:
        os._exit(127)
    signal.signal(signal.SIGINT, lambda number, _: os.kill(tracer.child, number))
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):  # the command's pipes must close when it closes them
        os.dup2(nothing, descriptor)
    if tracer.listener < 0:
        tracer.note("blind", b"this system does not let it be traced")
        status = os.waitstatus_to_exitcode(os.waitpid(tracer.child, 0)[1])
    else:
        # Linux 6.6 and later can hand the core straight over. Earlier ones refuse, harmlessly.
        tracer.libc.ioctl(tracer.listener, *map(ctypes.c_ulong, (_SET_FLAGS, _SYNC_WAKE_UP)))
        tracer.leave_successor()
        status = tracer.serve()
    os._exit(128 - status if status < 0 else status)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

# SPDX-License-Identifier: GPL-2.0
"""Writes perf.data files whose contents a test knows exactly."""

import dataclasses
import pathlib
import struct
import subprocess
from collections.abc import Iterable, Mapping, Sequence

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP,
 DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT) = (1 << bit for bit in range(25))
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
READ_TIMES, READ_ID, READ_GROUP, READ_LOST = 3, 4, 8, 16
BRANCH_HW_INDEX, BRANCH_COUNTERS = 1 << 17, 1 << 19
BRANCH_CALL_STACK = 1 << 11
INHERIT, SAMPLE_ID_ALL, WRITE_BACKWARD, DEFER_CALLCHAIN = 1 << 1, 1 << 18, 1 << 27, 1 << 38
ABI_64, ABI_SIMD = 2, 4
BPF_OUTPUT = 10
OFF_CPU_SUM_TIME = 2**64 - 2**32
MAGIC = 0x32454C4946524550

COMMON_FIELDS = [('unsigned short common_type', 2, 0), ('unsigned char common_flags', 1, 0),
                 ('unsigned char common_preempt_count', 1, 0), ('int common_pid', 4, 1)]
HEADER_PAGE = (b'\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n'
               b'\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n'
               b'\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n'
               b'\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n')


def padded(data: bytes, multiple: int = 8) -> bytes:
    return data + bytes(-len(data) % multiple)


def text(value: str | bytes, multiple: int = 8) -> bytes:
    return padded((value.encode() if isinstance(value, str) else value) + b'\0', multiple)


@dataclasses.dataclass
class Event:
    """A tracepoint has fields: a declaration, a size and whether it is signed."""

    name: str = 'cpu-clock'
    sample_type: int = USUAL
    fields: Sequence[tuple[str, int, int]] = ()
    config: int = 0
    read_format: int = 0
    branch_type: int = 0
    print_fmt: str = '"text"'
    id: int = 0
    flags: int = 0
    registers: int = 0b10101

    def format(self) -> bytes:
        lines, offset = [], 0
        for declaration, size, signed in [*COMMON_FIELDS, *self.fields]:
            lines.append(f'\tfield:{declaration};\toffset:{offset};\tsize:{size};'
                         f'\tsigned:{signed};\n')
            offset += size
        lines.insert(len(COMMON_FIELDS), '\n')
        return (f'name: {self.name.split(":")[1]}\nID: {self.config}\nformat:\n'
                f'{"".join(lines)}\nprint fmt: {self.print_fmt}\n').encode()


class Recording:
    """Records are kept in the order in which they are added, in numbered streams."""

    def __init__(self, *events: Event, order: str = '<', attr_size: int = 128) -> None:
        self.events = events or (Event(),)
        self.order, self.attr_size = order, attr_size
        self.streams: dict[int, list[bytes]] = {}
        self.stream = 0
        self.hostname = 'elsewhere'
        self.build_ids: list[tuple[str, bytes, int]] = []
        self.more_features: dict[int, bytes] = {}
        for index, event in enumerate(self.events):
            event.id = 100 + index
            if event.fields:
                event.config = event.config or 300 + index

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.order + layout, *values)

    def words(self, *values: int) -> bytes:
        return self.pack(f'{len(values)}Q', *values)

    def record(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        return self.pack('IHH', kind, misc, 8 + len(body)) + body

    def add(self, kind: int, body: bytes, misc: int = 0) -> None:
        self.streams.setdefault(self.stream, []).append(self.record(kind, body, misc))

    def sideband(self, kind: int, body: bytes, time: int, misc: int = 0, event: int = 0) -> None:
        owner = self.events[event]
        parts = {TID: self.pack('ii', 0, 0), TIME: self.words(time), ID: self.words(owner.id),
                 STREAM_ID: self.words(0), CPU: self.words(0), IDENTIFIER: self.words(owner.id)}
        self.add(kind, body + b''.join(v for k, v in parts.items() if owner.sample_type & k), misc)

    def comm(self, pid: int, name: str | bytes, time: int = 0, tid: int = 0,
             is_exec: bool = False) -> None:
        self.sideband(3, self.pack('ii', pid, tid or pid) + text(name), time, 0x2000 * is_exec)

    def fork(self, pid: int, parent: int, time: int, tid: int = 0, kind: int = 7) -> None:
        self.sideband(kind, self.pack('iiiiQ', pid, parent, tid or pid, parent, time), time)

    def exit(self, pid: int, time: int) -> None:
        self.fork(pid, pid, time, kind=4)

    def mmap(self, pid: int, path: str, start: int, size: int, offset: int, time: int = 0,
             build_id: bytes = b'', inode: int = 0) -> None:
        identity = (bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b'\0') if build_id else
                    self.pack('IIQQ', 8, 1, inode, 0))
        body = self.pack('iiQQQ', pid, pid, start, size, offset) + identity + self.pack('II', 5, 2)
        self.sideband(10, body + text(path), time, USER | (0x4000 if build_id else 0))

    def kernel(self, start: int, size: int, name: str = '[kernel.kallsyms]_text') -> None:
        offset = start if name.endswith('_text') else 0
        self.sideband(1, self.pack('iiQQQ', -1, 0, start, size, offset) + text(name), 0, KERNEL)

    def raw(self, event: Event, tid: int, values: Sequence[int | bytes]) -> bytes:
        fixed = self.pack('HBBi', event.config, 0, 0, tid)
        tail, tail_at = b'', 8 + sum(size for _, size, _ in event.fields)
        for (declaration, size, signed), value in zip(event.fields, values):
            if isinstance(value, int):
                fixed += value.to_bytes(size, 'little' if self.order == '<' else 'big',
                                        signed=bool(signed))
            elif '_loc ' in declaration:
                base = len(fixed) + 4 if declaration.startswith('__rel_loc') else 0
                fixed += self.pack('I', (len(value) + 1) << 16 | tail_at + len(tail) - base)
                tail += value + b'\0'
            else:
                fixed += value.ljust(size, b'\0')
        data = padded(bytes(4) + fixed + tail)[4:]
        return self.pack('I', len(data)) + data

    def counters(self, event: Event, totals: Sequence[int]) -> bytes:
        times = [5, 5] if event.read_format & READ_TIMES else []
        lost = [0] if event.read_format & READ_LOST else []
        if not event.read_format & READ_GROUP:
            return self.words(totals[0], *times, event.id, *lost)
        return self.words(len(totals), *times, *(word for total, member in zip(totals, self.events)
                                                 for word in (total, member.id, *lost)))

    def sample(self, time: int, pid: int = 1, ip: int = 0, *, tid: int | None = None, cpu: int = 0,
               period: int = 1, chain: Sequence[int] = (), event: int = 0, cgroup: int = 0,
               values: Sequence[int | bytes] = (), totals: Sequence[int] = (0,),
               instead: Mapping[int, bytes] | None = None) -> None:
        """instead has the bytes of fields, by their bits. A new field comes last."""
        owner, tid = self.events[event], pid if tid is None else tid
        branches = [2] + [9] * (bool(owner.branch_type & BRANCH_HW_INDEX) + 6 +
                                2 * bool(owner.branch_type & BRANCH_COUNTERS))
        parts = {
            IDENTIFIER: self.words(owner.id), IP: self.words(ip), TID: self.pack('ii', pid, tid),
            TIME: self.words(time), ADDR: self.words(0xADD), ID: self.words(owner.id),
            STREAM_ID: self.words(7), CPU: self.pack('II', cpu, 0), PERIOD: self.words(period),
            READ: self.counters(owner, totals), CALLCHAIN: self.words(len(chain), *chain),
            RAW: self.raw(owner, tid, values), BRANCH_STACK: self.words(*branches),
            REGS_USER: self.words(2, 1, 2, 3), STACK_USER: self.words(16, 1, 2, 16),
            WEIGHT | WEIGHT_STRUCT: self.words(77), DATA_SRC: self.words(0xDA7A),
            TRANSACTION: self.words(6), REGS_INTR: self.words(2, 1, 2),
            PHYS_ADDR: self.words(0x9F5), CGROUP: self.words(cgroup),
            DATA_PAGE_SIZE: self.words(4096), CODE_PAGE_SIZE: self.words(8192),
            AUX: self.words(8, 1),
        } | dict(instead or {})
        self.add(9, b''.join(part for bit, part in parts.items() if owner.sample_type & bit),
                 KERNEL if ip >> 63 else USER)

    def attr(self, event: Event) -> bytes:
        flags = (event.flags | SAMPLE_ID_ALL).to_bytes(8, 'little')
        if self.order == '>':
            flags = bytes(int(f'{byte:08b}'[::-1], 2) for byte in flags)
        whole = (self.pack('IIQQQQ', 2 if event.fields else 1, self.attr_size, event.config, 1000,
                           event.sample_type, event.read_format) + flags +
                 self.words(0, 0, 0, event.branch_type, event.registers, 0, 0b11))
        return whole.ljust(self.attr_size, b'\0')[:self.attr_size]

    def string(self, value: str) -> bytes:
        return self.pack('I', len(text(value, 64))) + text(value, 64)

    def tracing_data(self) -> bytes:
        traced = [event for event in self.events if event.fields]
        data = (b'\x17\x08\x44tracing0.6\0' + bytes([self.order == '>', 8]) + self.pack('I', 4096) +
                b'header_page\0' + self.words(len(HEADER_PAGE)) + HEADER_PAGE +
                b'header_event\0' + self.words(0) + self.pack('II', 0, len(traced)))
        for event in traced:
            data += (event.name.split(':')[0].encode() + b'\0' +
                     self.pack('IQ', 1, len(event.format())) + event.format())
        return data + self.pack('IIQ', 0, 0, 0)

    def build_id_records(self, kind: int) -> list[bytes]:
        return [self.record(kind, self.pack('i', -1) + identity.ljust(20, b'\0') +
                            bytes([len(identity), 0, 0, 0]) + text(path, 64) + bytes(4),
                            mode | 0x8000) for path, identity, mode in self.build_ids]

    def features(self, compress: int) -> dict[int, bytes]:
        described = b''.join(self.attr(event) + self.pack('I', 1) + self.string(event.name) +
                             self.words(event.id) for event in self.events)
        features = {3: self.string(self.hostname), 4: self.string('0.0-made-up'),
                    6: self.string('x86_64'), 7: self.pack('II', 4, 4),
                    11: self.pack('I', 2) + self.string('perf') + self.string('record'),
                    12: self.pack('II', len(self.events), self.attr_size) + described}
        if compress:
            features[27] = self.pack('5I', 0, 1, 1, 1, 1 << 24)
        return features | self.more_features

    def data(self, records: Iterable[bytes], compress: int, piece: int) -> bytes:
        """compress is the record type, 81 or 83; the zstd stream is cut every piece bytes."""
        plain = b''.join(records)
        if not compress or not plain:
            return plain
        packed = subprocess.run(['zstd', '-1', '--no-check', '-c'], input=plain, check=True,
                                capture_output=True).stdout
        pieces = [packed[at:at + piece] for at in range(0, len(packed), piece)]
        return b''.join(self.record(compress, part if compress == 81 else
                                    self.words(len(part)) + padded(part)) for part in pieces)

    def all_records(self) -> list[bytes]:
        return [record for _, records in sorted(self.streams.items()) for record in records]

    def framed(self, data: bytes, features: dict[int, bytes]) -> bytes:
        if any(event.fields for event in self.events):
            features[1] = self.tracing_data()
        if self.build_ids:
            features[2] = b''.join(self.build_id_records(0))
        ids = self.words(*(event.id for event in self.events))
        attrs = b''.join(self.attr(event) + self.words(104 + 8 * index, 8)
                         for index, event in enumerate(self.events))
        data_at = 104 + len(ids) + len(attrs)
        at, table = data_at + len(data) + 16 * len(features), b''
        for _, body in sorted(features.items()):
            table += self.words(at, len(body))
            at += len(body)
        bits = sum(1 << feature for feature in features)
        header = self.words(MAGIC, 104, self.attr_size + 16, 104 + len(ids), len(attrs), data_at,
                            len(data), 0, 0, *(bits >> 64 * i & 2**64 - 1 for i in range(4)))
        return header + ids + attrs + data + table + b''.join(v for _, v in sorted(features.items()))

    def file(self, compress: int = 0, piece: int = 60000) -> bytes:
        return self.framed(self.data(self.all_records(), compress, piece), self.features(compress))

    def killed(self) -> bytes:
        """As perf leaves it when it is killed: no size for the data, and nothing after it."""
        whole = self.file()
        data_at, size = struct.unpack_from(self.order + 'QQ', whole, 40)
        return whole[:48] + bytes(8) + whole[56:data_at + size]

    def pipe(self, compress: int = 0, piece: int = 60000) -> bytes:
        parts = [self.words(MAGIC, 16)]
        parts += [self.record(64, self.attr(event) + self.words(event.id)) for event in self.events]
        parts += [self.record(80, self.words(feature) + padded(body))
                  for feature, body in sorted(self.features(compress).items())]
        if any(event.fields for event in self.events):
            payload = padded(self.tracing_data())
            parts.append(self.record(66, self.pack('II', len(payload), 0)) + payload)
        parts += self.build_id_records(67)
        return b''.join(parts) + self.data(self.all_records(), compress, piece)

    def directory(self, folder: pathlib.Path, compress: int = 0, piece: int = 60000) -> None:
        """Stream 0 goes beside the header, and each other one into a file of its own."""
        folder.mkdir()
        features = self.features(compress) | {24: self.words(1)}
        (folder / 'data').write_bytes(self.framed(b''.join(self.streams.get(0, [])), features))
        for number, records in self.streams.items():
            if number:
                (folder / f'data.{number}').write_bytes(self.data(records, compress, piece))

# SPDX-License-Identifier: GPL-2.0
"""Random expressions, each with a function that gives its result by the rules of
docs/values.md. Nothing here parses: text and result are built side by side, with only
the parentheses that C's precedence needs."""

import operator
import random
from collections.abc import Callable, Mapping
from typing import NamedTuple

FAULT = '(fault)'
CHOICE, OR, AND, PREFIX, ATOM = 0, 1, 2, 11, 12
LEVELS = {'|': 3, '^': 4, '&': 5, '==': 6, '!=': 6, '<': 7, '<=': 7, '>': 7, '>=': 7,
          '<<': 8, '>>': 8, '+': 9, '-': 9, '*': 10, '/': 10, '%': 10}
COMPARISONS = {'==': operator.eq, '!=': operator.ne, '<': operator.lt, '<=': operator.le,
               '>': operator.gt, '>=': operator.ge}
QUANTITIES = {'3ns': 3, '2us': 2000, '1.5ms': 1500000, '5s': 5 * 10**9, '4KiB': 4096,
              '0.5MiB': 2**19, '8GiB': 2**33}

Record = Mapping[str, int | str]


def quotient(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


ARITHMETIC = {'|': operator.or_, '^': operator.xor, '&': operator.and_, '+': operator.add,
              '-': operator.sub, '*': operator.mul, '/': quotient,
              '%': lambda a, b: a - b * quotient(a, b), '<<': lambda a, b: a << b % 64,
              '>>': lambda a, b: a >> b % 64, 'min': min, 'max': max}


def cut(number, signed, bits=64):
    number %= 1 << bits
    return number - (number >> bits - 1 << bits) * signed


def draw_numbers(chance, numbers):
    """A value for each field: mostly small or extreme, so that comparisons often hold."""
    return {name: cut(chance.choice([0, 1, 2, 7, -1, -5, 1 << bits - 1, chance.getrandbits(64)]),
                      signed, bits) for name, (bits, signed) in numbers.items()}


class Expression(NamedTuple):
    text: str
    result: Callable[[Record], int]     # raises ZeroDivisionError if there is none
    signed: bool = False
    level: int = ATOM
    bits: int = 0                       # of a field
    kind: str = ''                      # 'constant', 'quantity', 'comparison' or 'not'

    def value(self, record):
        try:
            return self.result(record)
        except ZeroDivisionError:
            return FAULT

    def enclosed(self):
        """A constant in parentheses keeps all its bits."""
        return self._replace(text=f'({self.text})', level=ATOM, kind='')

    def within(self, level):
        """As the operand of anything but a logical operator."""
        return self.enclosed() if self.level < level or self.kind in ('comparison', 'not') else self


class Generator:
    """numbers has the bits and the sign of each field; strings the texts that each may hold."""

    def __init__(self, seed, numbers, strings):
        self.chance, self.numbers, self.strings = random.Random(seed), numbers, strings
        self.in_filter = False

    def column(self):
        self.in_filter = False
        return self.any(3).enclosed()

    def filter(self):
        self.in_filter = True
        return self.condition(self.any(3))

    def condition(self, inner):
        """In a filter, a comparison or a condition that has no result is false."""
        if not self.in_filter:
            return inner
        return inner._replace(result=lambda r: 0 if (n := inner.value(r)) == FAULT else n)

    def any(self, depth):
        makers = [self.field] * 3 + [self.constant]
        if depth:
            makers += [self.binary] * 12 + [self.unary, self.logical, self.call, self.cast,
                                            self.choice, self.string_test] * 2
        return self.chance.choice(makers)(depth - 1)

    def field(self, _):
        name = self.chance.choice(sorted(self.numbers))
        bits, signed = self.numbers[name]
        return Expression(name, lambda record: record[name], signed, bits=bits)

    def constant(self, _):
        number = self.chance.choice([0, 1, 2, 3, 7, 63, 64, 200, 2**31, 2**63, 2**64 - 1,
                                     -1, -5, -2**63])
        if self.chance.random() < 0.2:
            text = self.chance.choice(sorted(QUANTITIES))
            return Expression(text, lambda _: QUANTITIES[text], kind='quantity')
        text = self.chance.choice([f'{number}', f'{number:#x}', f'{number:#o}'.replace('o', '')])
        return Expression(text, lambda _: number, number < 0, kind='constant')

    def binary(self, depth):
        name = self.chance.choice(sorted(LEVELS))
        level, compares = LEVELS[name], name in COMPARISONS
        left, right = self.any(depth).within(level), self.any(depth).within(level + 1)
        if left.bits and right.kind == 'constant' and (compares or name == '&'):
            if compares and right.signed and not left.signed:
                right = right.enclosed()
            else:
                number = cut(right.result({}), left.signed if compares else right.signed, left.bits)
                right = right._replace(result=lambda _: number)
        blank = self.chance.choice([' ', ' ', ''])
        made = self.apply(name, f'{left.text}{blank}{name}{blank}{right.text}', left, right)
        made = made._replace(level=level)
        return self.condition(made._replace(kind='comparison', signed=False)) if compares else made

    @staticmethod
    def apply(name, text, left, right):
        signed, function = left.signed or right.signed, (ARITHMETIC | COMPARISONS)[name]
        return Expression(text, lambda r: cut(function(
            cut(left.result(r), signed), cut(right.result(r), signed)), signed), signed)

    def unary(self, depth):
        inner = self.any(depth).within(ATOM)
        match self.chance.choice('-~!'):
            case '-':
                return Expression(f'-({inner.text})', lambda r: cut(-inner.result(r), True), True,
                                  PREFIX)
            case '~':
                return Expression(f'~{inner.text}', lambda r: cut(~inner.result(r), inner.signed),
                                  inner.signed, PREFIX)
        inner = self.condition(inner)
        return Expression(f'!{inner.text}', lambda r: int(not inner.result(r)), level=PREFIX,
                          kind='not')

    def logical(self, depth):
        level, name, join = self.chance.choice([(AND, '&&', all), (OR, '||', any)])
        sides = [self.condition(self.any(depth)) for _ in range(2)]
        sides = [side.enclosed() if side.level < level else side for side in sides]
        return Expression(f' {name} '.join(side.text for side in sides),
                          lambda r: int(join(side.result(r) for side in sides)), level=level)

    def call(self, depth):
        name, first = self.chance.choice(['min', 'max', 'abs']), self.any(depth)
        if name == 'abs':
            return Expression(f'abs({first.text})',
                              lambda r: cut(abs(first.result(r)), first.signed), first.signed)
        second = self.any(depth)
        return self.apply(name, f'{name}({first.text}, {second.text})', first, second)

    def cast(self, depth):
        inner, bits = self.any(depth), self.chance.choice([8, 16, 32, 64])
        letter = self.chance.choice(['u', 's', 'be'] if bits > 8 else ['u', 's'])

        def result(record):
            stored = cut(inner.result(record), False, bits).to_bytes(bits // 8, 'little')
            return int.from_bytes(stored, 'big' if letter == 'be' else 'little', signed=letter == 's')

        return Expression(f'({inner.text}):{letter}{bits}', result, letter == 's')

    def choice(self, depth):
        test, yes, no = self.condition(self.any(depth)), self.any(depth), self.any(depth)
        test, signed = test.enclosed() if test.level == CHOICE else test, yes.signed or no.signed
        return Expression(f'{test.text} ? {yes.text} : {no.text}',
                          lambda r: cut((yes if test.result(r) else no).result(r), signed), signed,
                          CHOICE)

    def string_test(self, _):
        name, other = (self.chance.choice(sorted(self.strings)) for _ in range(2))
        text = self.chance.choice(self.strings[name])
        relation, holds = self.chance.choice([
            (f'== "{text}"', lambda r: r[name] == text), (f"!= '{text}'", lambda r: r[name] != text),
            (f'~ "*{text[-1]}"', lambda r: r[name].endswith(text[-1])),
            (f'== ({other})', lambda r: r[name] == r[other])])
        return Expression(f'{name} {relation}', lambda r: int(holds(r)), level=LEVELS['=='],
                          kind='comparison')


class Question(NamedTuple):
    keys: list[Expression]
    summed: Expression
    filter: Expression

    @classmethod
    def draw(cls, generator):
        return cls([generator.column() for _ in range(generator.chance.randrange(1, 3))],
                   generator.column(), generator.filter())

    def options(self):
        keys = ','.join(f'{key.text} as k{i}' for i, key in enumerate(self.keys))
        return f'by={keys} sum={self.summed.text} as total if {self.filter.text}'

    def answer(self, records):
        """For each key: its count, how often the summed value had no result, and its figures."""
        rows = {}
        for record in filter(self.filter.result, records):
            key = tuple(key.value(record) for key in self.keys)
            rows.setdefault(key, []).append(self.summed.value(record))
        return {key: (len(values), values.count(FAULT), known and [sum(known), min(known), max(known)])
                for key, values in rows.items()
                for known in [[value for value in values if value != FAULT]]}


def answer_in(event):
    """An event of a snapshot, in the form of Question.answer()."""
    def figures(count, total):
        if total is None:
            return count, count, []
        return count, total.get('unmeasured', 0), [total['sum'], total['min'], total['max']]

    return {tuple(row['key'].values()): figures(row['count'], row['values']['total'])
            for row in event['rows']}

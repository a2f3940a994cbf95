//! Random text that follows the grammar, in a random layout. It need not pass any later check.

use fastrand::Rng;

/// Each rule's alternatives, of which the first ends a recursion. `$x` is a rule, `$x*` any number of it, `$x?` at most
/// one, and `$x,` one or more with commas.
const GRAMMAR: &[(&str, &[&str])] = &[
    (
        "item",
        &[
            "const $name $typed? = $expr",
            "import std . $name $brings?",
            "import \"lib/geo.l1\" $brings?",
            "param $name $typed = $expr ;",
            "enum $name $typed? { $member, }",
            "struct $name $generics? { $word $typed $value? $part* }",
            "input $name ( $cell, ) $period?",
            "output $name ( $cell, )",
            "channel $name ( $cell, )",
            "$function",
            "extern fn $name $parameters $result?",
            "actor $name { $piece* state { $field* } $piece* $ending? }",
            "leaf $name { $reads* process $block $separator? }",
            "pipeline $name { $name $stage* }",
            "core $name { actors : [ $name, ] $separator? steps : $steps $separator? finally : [ ] }",
            "test $text $faults? $block",
        ],
    ),
    ("brings", &["as $name", "( $name, )"]),
    ("member", &["$name $value?"]),
    ("part", &["$separator? $word $typed $value?", "$function", "mut $function"]),
    ("field", &["$name $typed $value? $separator?"]),
    ("cell", &["$word $text? $typed", "$word $typed in ms"]),
    ("period", &["every $expr"]),
    ("function", &["fn $name $generics? $parameters $result? $block"]),
    ("generics", &["< $generic, >"]),
    ("generic", &["$name", "const $name"]),
    ("parameters", &["( )", "( $parameter, )"]),
    ("parameter", &["$name $typed"]),
    ("result", &["-> $type"]),
    (
        "piece",
        &["on $name $parameters? $block", "window $name : ( $name, ) readers ( $name, ) $separator?", "$function"],
    ),
    ("ending", &["initially $block", "finally $block", "on each $name $block"]),
    ("reads", &["reads $source, ;", "reads $source"]),
    ("source", &["$name", "$name . $name"]),
    ("stage", &["-> $name"]),
    ("steps", &["$expr", "per $name", "per $name , $name by $word"]),
    ("faults", &["faults ( assert )"]),
    ("separator", &[",", ";"]),
    ("typed", &[": $type"]),
    ("value", &["= $expr"]),
    ("type", &["$name", "$name . $name < $generic_argument, >", "text ( $expr )", "[ $type ; $expr ]", "$type ?"]),
    ("generic_argument", &["16", "$type", "( $expr )"]),
    ("block", &["{ $statement* }"]),
    (
        "statement",
        &[
            "$name $suffix* = $expr ;",
            "$name $suffix* +|= $expr",
            "let $name $typed? = $expr",
            "let $name $typed",
            "$name $suffix* . $word $arguments",
            "if $condition $block $else?",
            "match $expr { $block_arm* }",
            "for $name $typed? in $expr .. $expr { $statement* break ; continue }",
            "for $name in $expr $block",
            "return ;",
            "return $expr",
            "forward ( $name , $name $arguments? )",
            "emit ( $name $arguments )",
            "read ( $name . $name . $name )",
            "assert ( $expr )",
            "assert ( $expr , $text )",
        ],
    ),
    ("condition", &["$expr", "let $name = $expr"]),
    ("else", &["else $block", "else if $condition $block $else?"]),
    ("block_arm", &["$patterns => $block $separator?"]),
    ("value_arm", &["$patterns => $expr"]),
    ("patterns", &["_", "- 1 .. 10", "$name . $name | $text | 0 ..= u8 . MAX"]),
    ("expr", &["$sum", "$sum", "$sum < $sum", "$sum && $sum != $sum || $sum"]),
    ("sum", &["$operand", "$operand", "$operand $operator $sum", "$operand $cast $name $operator $sum"]),
    ("operator", &["+", "-", "*", "/", "%", "+%", "*|", "<<", ">>", "&", "|", "^", "??"]),
    ("cast", &["as", "as%", "as|"]),
    (
        "operand",
        &[
            "$atom",
            "$atom",
            "$atom $suffix*",
            "- $operand",
            "! $operand",
            "( $expr )",
            "$name $arguments",
            "[ $atom, ]",
            "[ $expr, ]",
            "[ $expr ; $expr ]",
            "if $condition { $expr } else if $expr { $expr } else { $expr }",
            "match $expr { $value_arm, }",
        ],
    ),
    ("atom", &["$name", "$name", "42", "0xFF", "1.5e-3", "250ms", "true", "$text"]),
    ("suffix", &[". $word", ". $word $arguments", "[ $expr ]"]),
    ("arguments", &["( )", "( $expr, )", "( $expr , $named, )"]),
    ("named", &["$word : $expr"]),
    ("text", &["\"a\"", "\"é//\\\"/*\""]),
    ("word", &["$name", "read", "as", "if"]),
    ("name", &["x", "Point", "elsewhere", "a_name_that_is_long_enough_to_fill_lines"]),
];

const GAPS: [&str; 10] = [
    "\n",
    "\n",
    "\n\n\n",
    "\t",
    " // after\n",
    "\n// above\n",
    " /* beside */ ",
    "\n/* above */\n",
    "\n/* before */ ",
    " /* two\n lines */ ",
];

const MAX_DEPTH: u32 = 11;

pub fn program(seed: u64) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), text: String::new(), calm: [1000, 30, 6][seed as usize % 3] };
    generator.expand("$item $item $item", 0);
    generator.text
}

struct Generator {
    rng: Rng,
    text: String,
    /// One gap in this many is more than a space.
    calm: u32,
}

impl Generator {
    fn expand(&mut self, template: &str, depth: u32) {
        for piece in template.split(' ') {
            let Some(rule) = piece.strip_prefix('$') else {
                self.token(piece);
                continue;
            };
            let (name, most) = (rule.trim_end_matches(['*', '?', ',']), if depth < MAX_DEPTH { 3 } else { 0 });
            let count = match &rule[name.len()..] {
                "*" => self.rng.u32(0..=most),
                "?" => self.rng.u32(0..=most.min(1)),
                "," => self.rng.u32(1..=most + 1),
                _ => 1,
            };
            let (_, alternatives) = GRAMMAR.iter().find(|rule| rule.0 == name).unwrap();
            for index in 1..=count {
                let choice = if depth < MAX_DEPTH { self.rng.usize(..alternatives.len()) } else { 0 };
                self.expand(alternatives[choice], depth + 1);
                if rule.ends_with(',') && (index < count || self.rng.bool()) {
                    self.token(",");
                }
            }
        }
    }

    fn token(&mut self, token: &str) {
        self.text += if self.rng.u32(..self.calm) == 0 { GAPS[self.rng.usize(..GAPS.len())] } else { " " };
        self.text += token;
    }
}

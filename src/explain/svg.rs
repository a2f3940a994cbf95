//! Has `layout` place a graph, and draws it as SVG that the page's style sheet colours.

use layout::core::base::Orientation;
use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::geometry::{Point, Position};
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::shapes::{self, Element, ShapeKind};
use layout::topo::layout::VisualGraph;

use super::html::Escaped;
use super::line::{SourceLine, line_attribute};

pub struct Node {
    pub name: String,
    pub class: &'static str,
    pub line: Option<SourceLine>,
}

pub struct Arrow<'a> {
    pub from: usize,
    pub to: usize,
    pub label: &'a str,
    pub is_dashed: bool,
}

/// Of the style sheet's font, in pixels. `layout` takes a character to be as wide as the font's size.
const CHARACTER_WIDTH: usize = 8;
const LINE_HEIGHT: f64 = 15.0;
const NODE_HEIGHT: f64 = 30.0;
const MARGIN: f64 = 8.0;
const ARROWHEAD_LENGTH: f64 = 9.0;

pub fn draw(nodes: &[Node], arrows: &[Arrow]) -> String {
    let look = StyleAttr { font_size: CHARACTER_WIDTH, ..StyleAttr::simple() };
    let mut graph = VisualGraph::new(Orientation::LeftToRight);
    let handles = nodes.iter().map(|Node { name, class, line }| {
        let size = Point::new(((name.len() + 3) * CHARACTER_WIDTH) as f64, NODE_HEIGHT);
        let attributes = format!("class=\"{class}\"{}", line_attribute(*line));
        let shape = ShapeKind::new_box(name);
        let mut element =
            Element::create_with_properties(shape, look.clone(), Orientation::LeftToRight, size, attributes);
        element.pos = Position::new(Point::zero(), size, Point::zero(), Point::new(48.0, 16.0));
        graph.add_node(element)
    });
    let handles: Vec<_> = handles.collect();
    for &Arrow { from, to, label, is_dashed } in arrows {
        let line_style = if is_dashed { LineStyleKind::Dashed } else { LineStyleKind::Normal };
        let arrow = shapes::Arrow { line_style, look: look.clone(), ..shapes::Arrow::simple(label) };
        graph.add_edge(arrow, handles[from], handles[to]);
    }
    let mut canvas = Canvas {
        shapes: String::new(),
        texts: String::new(),
        boxes: Vec::new(),
        is_in_box: false,
        least: Point::splat(f64::MAX),
        most: Point::splat(f64::MIN),
    };
    let (debug, skip_optimising, skip_layout) = (false, false, false);
    graph.do_it(debug, skip_optimising, skip_layout, &mut canvas);

    let Canvas { shapes, texts, least, most, .. } = canvas;
    let (Point { x, y }, Point { x: width, y: height }) = (least, most.sub(least));
    format!(
        "<svg role=\"group\" style=\"--width: {width:.0}px\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"{x:.0} {y:.0} {width:.0} {height:.0}\">\n{shapes}{texts}</svg>\n"
    )
}

struct Canvas {
    shapes: String,
    /// They go on top.
    texts: String,
    /// The centre and half the width of each. They are all drawn before the arrows.
    boxes: Vec<(Point, f64)>,
    is_in_box: bool,
    /// The corners of all that has been drawn.
    least: Point,
    most: Point,
}

fn spelled(Point { x, y }: Point) -> String {
    format!("{x:.1},{y:.1}")
}

impl Canvas {
    fn cover(&mut self, Point { x, y }: Point) {
        self.least = Point::new(self.least.x.min(x - MARGIN), self.least.y.min(y - MARGIN));
        self.most = Point::new(self.most.x.max(x + MARGIN), self.most.y.max(y + MARGIN));
    }

    /// The middle of one side of the box on whose edge a point lies: the left if `side` is -1, and the right if it is 1.
    fn port(&self, on_edge: Point, side: f64) -> Point {
        let outside = |&(centre, half): &(Point, f64)| {
            f64::max((on_edge.x - centre.x).abs() - half, (on_edge.y - centre.y).abs() - NODE_HEIGHT / 2.0)
        };
        let nearest = self.boxes.iter().min_by(|a, b| outside(a).total_cmp(&outside(b)));
        nearest.map_or(on_edge, |&(centre, half)| Point::new(centre.x + side * half, centre.y))
    }

    /// A way between points of neighbouring columns that rises or falls only in the gap, where there is no box.
    fn leg(&self, from: Point, to: Point) -> String {
        let (mut left, mut right) = (from.x, to.x);
        for &(centre, half) in &self.boxes {
            if centre.x < from.x.midpoint(to.x) {
                left = left.max(centre.x + half);
            } else {
                right = right.min(centre.x - half);
            }
        }
        let right = right.min(to.x - ARROWHEAD_LENGTH).max(left);
        let bend = [(left.midpoint(right), from.y), (left.midpoint(right), to.y), (right, to.y)];
        format!(" H{left:.1} C{} H{:.1}", bend.map(|(x, y)| spelled(Point::new(x, y))).join(" "), to.x)
    }

    /// It points to the left if `direction` is -1, and to the right if it is 1.
    fn arrowhead(&mut self, tip: Point, direction: f64) {
        let along = Point::new(-direction * ARROWHEAD_LENGTH, 0.0);
        let (base, across) = (tip.add(along), Point::new(-along.y, along.x).scale(0.4));
        let corners = [tip, base.add(across), base.sub(across)].map(spelled).join(" ");
        self.shapes += &format!("<path class=\"head\" d=\"M{corners}z\"/>\n");
    }
}

impl RenderBackend for Canvas {
    fn draw_rect(
        &mut self,
        corner: Point,
        size: Point,
        _: &StyleAttr,
        attributes: Option<String>,
        _: Option<ClipHandle>,
    ) {
        self.is_in_box = true;
        self.boxes.push((corner.add(size.scale(0.5)), size.x / 2.0));
        self.cover(corner);
        self.cover(corner.add(size));
        let (Point { x, y }, Point { x: width, y: height }, attributes) =
            (corner, size, attributes.unwrap_or_default());
        self.shapes +=
            &format!("<rect {attributes} x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width}\" height=\"{height}\"/>\n");
    }

    fn draw_text(&mut self, centre: Point, text: &str, _: &StyleAttr) {
        // A node's name comes just after its box. Any other text is on an arrow.
        let class = if std::mem::take(&mut self.is_in_box) { "" } else { " class=\"message\"" };
        let top = centre.y - (text.lines().count() as f64 - 1.0) * LINE_HEIGHT / 2.0;
        for (index, line) in text.lines().enumerate() {
            let (x, y) = (centre.x, top + index as f64 * LINE_HEIGHT);
            self.cover(Point::new(x, y));
            self.texts += &format!("<text{class} x=\"{x:.1}\" y=\"{y:.1}\">{}</text>\n", Escaped(line));
        }
    }

    /// The path is the start with its control point, and then each further point after its own. There is one in each
    /// column, from left to right. The curves between them would cut through boxes, so only the points are used.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        dashed: bool,
        (points_back, points_on): (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        let [(start, _), ref between @ .., (_, end)] = *path else { return };
        let (start, end) = (self.port(start, 1.0), self.port(end, -1.0));
        let (mut curve, mut from) = (format!("M{}", spelled(start)), start);
        for to in between.iter().map(|&(_, point)| point).chain([end]) {
            self.cover(to);
            curve += &self.leg(std::mem::replace(&mut from, to), to);
        }
        self.shapes += &format!("<path{} d=\"{curve}\"/>\n", if dashed { " class=\"reads\"" } else { "" });
        if points_back {
            self.arrowhead(start, -1.0);
        }
        if points_on {
            self.arrowhead(end, 1.0);
        }
    }

    // Boxes and arrows need none of these.
    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}

#include "graph/Graphviz.hh"

#include "graph/GraphImpl.hh"

#include <format>
#include <unordered_map>

namespace PTL::detail {
namespace {

/// Returns `label` as a DOT string that is displayed literally. In a label, a backslash would start
/// an escape sequence and an ampersand an HTML entity. Other control characters become spaces.
std::string quote_label(std::string_view label) {
    std::string text = "\"";
    for (const char character : label) {
        if (character == '"' || character == '\\') {
            (text += '\\') += character;
        } else if (character == '&') {
            text += "&amp;";
        } else if (character == '\n') {
            text += "\\n";
        } else {
            text += static_cast<unsigned char>(character) < ' ' ? ' ' : character;
        }
    }
    return text + '"';
}

std::string format_node_id(std::size_t graph_index, const GraphNode& node) {
    return std::format("g{}n{}", graph_index, node.index);
}

std::string_view get_shape_attribute(GraphNode& node) noexcept {
    if (GraphImpl::find_subgraph(node)) return ", shape=folder";
    return node.is_gpu_node() ? ", shape=box" : "";
}

std::string format_nodes_and_edges(const GraphTopology& topology, std::size_t graph_index,
                                   std::string_view indent) {
    std::string text;
    for (std::uint32_t index = 0; index < topology.size(); ++index) {
        GraphNode& node = topology[index];
        const std::string id = format_node_id(graph_index, node);
        text += std::format("{}{} [label={}{}];\n", indent, id,
                            quote_label(topology.get_label(node)), get_shape_attribute(node));
        for (const GraphNode* successor : node.get_successors())
            text +=
                std::format("{}{} -> {};\n", indent, id, format_node_id(graph_index, *successor));
    }
    return text;
}

}  // namespace

std::string format_graphviz(GraphImpl& graph) {
    const std::vector<GraphImpl*> graphs = graph.list_with_subgraphs();
    std::unordered_map<const GraphImpl*, std::size_t> graph_indices{{&graph, 0}};
    std::string text =
        "digraph {\n  compound=true;\n" + format_nodes_and_edges(graph.get_topology(), 0, "  ");
    for (std::size_t index = 1; index < graphs.size(); ++index) {
        graph_indices[graphs[index]] = index;
        text += std::format("  subgraph cluster{} {{\n{}  }}\n", index,
                            format_nodes_and_edges(graphs[index]->get_topology(), index, "    "));
    }
    // An edge must end at a node. `lhead` clips it at the border of that node's cluster.
    for (std::size_t index = 0; index < graphs.size(); ++index) {
        for (GraphNode* node : graphs[index]->get_subgraph_nodes()) {
            const GraphImpl* const subgraph = GraphImpl::find_subgraph(*node);
            if (subgraph->get_topology().size() == 0) continue;
            const std::size_t subgraph_index = graph_indices[subgraph];
            text += std::format(
                "  {} -> {} [style=dashed, lhead=cluster{}];\n", format_node_id(index, *node),
                format_node_id(subgraph_index, subgraph->get_topology()[0]), subgraph_index);
        }
    }
    return text + "}\n";
}

}  // namespace PTL::detail

#pragma once

#include <string>

namespace PTL::detail {

class GraphImpl;

/// Returns `graph` in the DOT language. A GPU node has the shape `box`. A subgraph node has the
/// shape `folder`, and a dashed edge to the cluster that shows its nodes.
std::string format_graphviz(GraphImpl& graph);

}  // namespace PTL::detail

import type * as en from "../en";
import { count } from "./count";

export const graph: typeof en.graph = {
  title: "计算图",
  run: "作业",
  graph: "计算图",
  panel: "面板",
  colorBy: "着色依据",
  colorings: {
    type: "类型",
    dtype: "数据类型",
    parameters: "参数量",
    flops: "FLOPs",
    time: "每步耗时",
    divergence: "精度分歧",
  },
  asStored: "原始图",
  groups: {
    backward: "梯度",
    optimizer: "优化器",
    auxiliary: "日志与初始化",
    parameter: "参数",
    constant: "常量",
  },
  loading: "正在读取计算图…",
  none:
    "没有作业包含计算图。请用 SummaryCollector、watch 或 add_graph 记录，" +
    "或将 .mindir、.onnx 文件放入作业目录。",
  noneSelected: "所选作业都不包含计算图。",
  summary: ({ source, nodes, drawn, parameters }) =>
    `${source} · 显示 ${count(drawn, "个算子")}，原始图共 ${count(nodes, "个节点")} · ` +
    count(parameters, "个参数"),
};

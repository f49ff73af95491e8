import type * as en from "../en";
import { count } from "./count";

export const inspect: typeof en.inspect = {
  details: "详情",
  nothingSelected: "在图中选择节点或命名空间，查看其信息和连接关系。",
  loading: "加载中…",
  name: "名称",
  operator: "算子",
  module: "模块",
  operators: "算子数",
  values: "可训练参数量",
  attributes: "属性",
  inputs: "输入",
  outputs: "输出",
  parameters: "参数",
  users: "使用方",
  types: "算子类型",
  unknownTensor: "未记录",
  control: "控制依赖",
  more: (number) => `还有 ${count(number)} 项`,
  histograms: "直方图",
  histogramsOf: (name) => `${name} 的直方图`,
  hidden: "简化图中省略了此节点。",
  showStored: "显示原始图",
  notes: {
    no_body: "此处调用的函数没有将函数体保存在文件中；导出的 .mindir 文件中会有。",
    holds_no_body: "其中某个调用的函数体没有保存在文件中。",
    missing: "其他节点以它为输入，但文件中没有这个节点。",
    missing_input: "某个输入指向文件中不存在的节点。",
    not_trained: "不参与训练：保存的是统计量或优化器状态。",
  },
  trace: "追踪",
  traces: { off: "关闭", upstream: "上游", downstream: "下游", both: "双向" },
  origin: "已选",

  search: "搜索",
  searchLabel: "搜索计算图",
  searchPlaceholder: "名称、类型、形状或正则表达式",
  examples: [
    ["layer1.0.conv1", "名称或模块路径"],
    ["Conv2D", "类型"],
    ["32x6x28x28", "输出形状或其一部分"],
    ["relu 32,120", "同时匹配多个词"],
    ["^fc[12]$", "正则表达式"],
  ],
  hits: "搜索结果",
  searching: "正在搜索…",
  found: (total, shown, regex) =>
    (regex ? "按正则表达式" : "") +
    (total ? `找到 ${count(total, "个结果")}` : "未找到结果") +
    (shown < total ? `，仅列出最匹配的 ${count(shown)} 个` : ""),
  hiddenHit: "已隐藏 · 在原始图中打开",

  pipeline: "数据图",
  pipelineLabel: "数据处理流水线",
  noPipeline:
    "此作业没有记录数据处理流水线。只要未关闭 collect_dataset_graph，" +
    "SummaryCollector 就会为 MindSpore 数据集记录。",
  pipelineOnly: "此作业不包含模型的计算图。以下是它从数据源到批次的数据处理流水线：",
  branch: (number, total, into) => `汇入 ${into} 的第 ${number} 个分支（共 ${total} 个）`,
  sampler: "采样器",
  unset: (names) => `未设置：${names.join("、")}`,
};

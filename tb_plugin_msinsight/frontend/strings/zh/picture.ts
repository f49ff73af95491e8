import * as en from "../en";
import { count } from "./count";

// Models are sized in K, M and B in Chinese too, and 6,144 rounded to "6140" would look exact.
const { compact } = en.picture;

export const picture: typeof en.picture = {
  title: "计算图",
  keys: "计算图。方向键在各项之间移动，Enter 展开命名空间，Esc 收起，加号和减号缩放，0 适应窗口。",
  hint: "单击选择，双击展开，拖动平移，滚轮缩放",
  breadcrumbs: "所选项的路径",
  minimap: "缩略图",
  legend: "图例",
  open: "展开（Enter）",
  close: "收起（Esc）",
  zoomIn: "放大（+）",
  zoomOut: "缩小（-）",
  fit: "适应窗口（0）",
  reset: "恢复初始视图（Home）",
  saveSvg: "下载 SVG",
  savePng: "下载 PNG",
  layingOut: "正在计算布局…",
  empty: "没有可绘制的内容。开启“原始图”可显示图中的辅助节点。",
  notDrawn: "这是辅助节点，已被隐藏。开启“原始图”即可查看。",
  layoutFailed: "计算图布局失败，请刷新页面重试。",
  exportFailed: "图片过大，无法保存。请收起部分命名空间，或保存为 SVG。",
  missing: "⚠ 不在文件中",
  noBody: "⚠ 函数体不在文件中",
  unknownDtype: "未知",
  families: {
    convolution: "卷积",
    dense: "全连接、注意力",
    normalization: "归一化",
    activation: "激活",
    pooling: "池化",
    shape: "形状变换",
    loss: "损失",
    data: "输入、数值",
    other: "其他",
  },
  compact,
  call: (number) => `调用 ${number}`,
  times: (repeats) => `×${count(repeats)}`,
  holds: (type, repeats) => `含 ${type} ×${count(repeats)}`,
  items: (items) => count(items, "项"),
  tensors: (tensors) => count(tensors, "个张量"),
  counts: (operators, parameters) =>
    count(operators, "个算子") + (parameters ? ` · 参数量 ${compact(parameters)}` : ""),
};
